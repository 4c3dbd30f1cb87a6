import subprocess

import pytest

from olmtool.rules.registry import all_rules
from olmtool.rules.selection import Selection
from tests.rules.harness import all_examples, findings_in, run_on_bundle, skips_in
from tests.support.bundles import Draft
from tests.support.outside import require_program

EXAMPLES = all_examples()


def having(verdict):
    chosen = [example for example in EXAMPLES if example.verdict == verdict]
    return pytest.mark.parametrize("example", chosen, ids=[example.rule for example in chosen])


def side_effects(example, outcomes):
    """The other rules that speak up. A change may well offend a hub's taste too, or earn a note."""
    return {
        finding.rule
        for finding in findings_in(outcomes)
        if finding.rule in example.also
        or (finding.rule in Selection().ids and finding.severity != "info")
    } - {example.rule}


@having("fails")
def test_a_fault_is_reported_once_at_its_place(example, tmp_path):
    findings = findings_in(example.run(example.change, tmp_path))

    assert side_effects(example, findings) == set(example.also)
    own = [finding for finding in findings if finding.rule == example.rule]
    assert len(own) == example.count
    assert all(finding.message and finding.help and finding.location.path for finding in own)
    assert example.says in f"{own[0].message}\n{own[0].help}"
    assert example.at in (own[0].location.source_line or "")
    assert own[0].severity == (example.severity or all_rules()[example.rule].severity)


@having("passes")
def test_a_near_miss_raises_no_alarm(example, tmp_path):
    outcomes = example.run(example.change, tmp_path)

    assert example.rule not in {outcome.rule for outcome in outcomes}
    assert side_effects(example, outcomes) == set(example.also)


@having("skips")
def test_a_rule_that_cannot_judge_says_so(example, tmp_path):
    outcomes = example.run(example.change, tmp_path)

    assert any(s.rule == example.rule and example.says in s.reason for s in skips_in(outcomes))
    assert side_effects(example, outcomes) == set(example.also)


def test_the_clean_bundle_passes_every_rule(tmp_path):
    assert run_on_bundle(lambda draft: None, tmp_path) == []


def test_operator_sdk_agrees_that_the_clean_bundle_is_clean(tmp_path):
    command = [require_program("operator-sdk"), "bundle", "validate", Draft().write(tmp_path)]
    options = ["--select-optional", "suite=operatorframework", "--output", "json-alpha1"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, check=True)

    assert '"outputs": null' in done.stdout


def test_every_rule_has_a_failing_and_a_passing_example():
    failing = [example for example in EXAMPLES if example.verdict == "fails"]
    on_the_clean_bundle = {example.rule for example in failing if example.run is run_on_bundle}
    passing = {example.rule for example in EXAMPLES if example.verdict == "passes"}

    assert {example.rule for example in failing} == set(all_rules())
    assert passing | on_the_clean_bundle == set(all_rules())


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_every_rule_is_documented(rule):
    assert rule.summary.endswith(".") and ". " not in rule.summary
    assert rule.explanation.endswith(".")
