import pytest

from olmtool.rules.registry import all_rules
from tests.support.cli import olmtool
from tests.support.outside import REPOSITORY


def listed(*arguments):
    rules = olmtool("rules", "--format", "json", *arguments).json["rules"]
    return {rule["id"]: rule for rule in rules}


def test_the_reference_is_current():
    committed = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    is_current = olmtool("rules", "--format", "markdown").out == committed
    assert is_current, "run `make docs`"


def test_the_list_has_a_line_for_each_rule():
    _, *lines = olmtool("rules").out.splitlines()
    assert [line.split()[0] for line in lines] == list(all_rules())


def test_groups_narrow_the_list():
    assert {id.partition("/")[0] for id in listed("csv,bundle", "crd/")} == {"csv", "bundle", "crd"}
    assert "did you mean `bundle`" in olmtool("rules", "bundel").err


def test_a_target_lists_what_it_runs():
    assert not listed("olmv1", "--target", "olm-v0")
    assert listed("olmv1", "--target", "olm-v1").keys() == listed("olmv1").keys() != set()
    assert olmtool("rules", "--target", "olm-v9").code == 2


def test_a_target_lists_the_severity_that_it_gives():
    rule = next(rule for rule in listed().values() if len(rule["raised"]) == 1)
    ((target, severity),) = rule["raised"].items()
    assert listed("--target", target)[rule["id"]]["severity"] == severity != rule["severity"]


def test_explain_prints_the_declaration():
    rule = all_rules()["csv/owned-crd-missing"]
    words = " ".join(olmtool("explain", rule.id).out.split())
    assert f"{rule.summary} {' '.join(rule.explanation.split())} Severity: error" in words


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("csv/owned-crd-mising", "`csv/owned-crd-missing`?"),
        ("owned-crd-missing", "`csv/owned-crd-missing`?"),
        ("crd/owned-crd-missing", "`csv/owned-crd-missing`?"),
        ("csv", "`olmtool rules csv`"),
        ("zzz", "`olmtool rules`"),
    ],
)
def test_a_near_miss_gets_a_suggestion(typed, advice):
    result = olmtool("explain", typed)
    assert (result.code, result.out) == (2, "")
    assert advice in result.err
