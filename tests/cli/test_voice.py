"""What holds for every command: its help, its variables, and how it reports a mistake."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

from tests.support.bundles import Draft
from tests.support.cli import olmtool
from tests.support.commands import all_commands, options_of
from tests.support.outside import REPOSITORY

COMMANDS = all_commands()
LEAVES = [words for words, command in COMMANDS.items() if not isinstance(command, click.Group)]
each_command = pytest.mark.parametrize("words", LEAVES, ids=" ".join)
CATALOG = REPOSITORY / "catalog"


@pytest.fixture(autouse=True)
def in_a_new_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parse(words, arguments, **settings):
    prefix = "_".join(("olmtool", *words)).upper()
    return COMMANDS[words].make_context("olmtool", arguments, auto_envvar_prefix=prefix, **settings)


@each_command
def test_the_help_shows_every_flag_with_a_sentence(words):
    shown = olmtool(*words, "--help").out
    for option in options_of(COMMANDS[words]):
        if not option.hidden:
            assert all(flag in shown for flag in option.opts)
            assert re.fullmatch(r"(?!Default|Repeatable).+\.", option.help), option.opts
            assert option.is_flag or option.metavar or isinstance(option.type, click.Choice)
    assert max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize("words", [w for w in LEAVES if w != ("completion",)], ids=" ".join)
def test_the_help_has_examples_that_parse(words, monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)
    start = " ".join(("olmtool", *words))
    examples = re.findall(rf"^    {start}\b(.*?)(?: > \S+)?$", olmtool(*words, "-h").out, re.M)
    assert examples
    for example in examples:
        parse(words, shlex.split(example))


@each_command
def test_a_variable_is_named_by_command_and_flag(words, monkeypatch):
    options = options_of(COMMANDS[words])
    for option in options:
        for flag in (flag for flag in option.opts if flag.startswith("--")):
            with monkeypatch.context() as patch:
                patch.setenv("_".join(("olmtool", *words, flag[2:])).replace("-", "_").upper(), "1")
                source = parse(words, [], resilient_parsing=True).get_parameter_source(option.name)
            assert source.name == "ENVIRONMENT", flag


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (("diff",), "resources"),
        (("catalog", "add"), "reuse"),
        (("bundle", "push"), "label"),
        (("generate", "bundle"), "input"),
        (("init",), "values"),
    ],
)
def test_a_variable_holds_one_value_a_line(words, name, monkeypatch):
    monkeypatch.setenv("_".join(("olmtool", *words, name)).upper(), "a b\nc\n")
    values = parse(words, [], resilient_parsing=True).params[name]
    assert list(map(str, values)) == ["a b", "c"]


def test_a_variable_named_after_the_parameter_still_counts():
    result = olmtool("catalog", "list", CATALOG, env={"OLMTOOL_CATALOG_LIST_PACKAGES": "absent"})
    assert "absent" in result.err


def test_the_variable_that_pins_olmtool_is_not_taken_for_a_flag():
    for value in ("0.1.0", "1"):
        assert "csv/" in olmtool("rules", "csv", env={"OLMTOOL_VERSION": value}).out


@pytest.mark.parametrize(
    ("line", "says", "advice"),
    [
        ("valdate", "`valdate` is not a command of `olmtool`", "did you mean `validate`?"),
        ("catalog serve", "is not a command of `olmtool catalog`", "use add, build,"),
        ("validate --targt x", "`--targt` is not a flag of", "did you mean `--target`?"),
        ("catalog render catalog -o a.yaml", "is not a format", "--output a.yaml"),
        ("validate --format xml", "xml", "see `olmtool validate --help`"),
        ("publish", "operatorhub, openshift", "see `olmtool publish --help`"),
        ("generate bundle --overwrite=maybe", "--overwrite cannot be `maybe`", "true, false"),
        ("catalog deprecate catalog 1.0.0", "needs a message", "pass --message"),
        ("catalog remove oci:layout 1.0.0", "is an image", "olmtool catalog pull"),
        ("catalog filter oci:layout --heads-only", "is an image", "olmtool catalog pull"),
    ],
)
def test_a_mistake_gets_a_cause_and_a_next_step(line, says, advice):
    result = olmtool(*line.split())
    error, help = result.err.splitlines()
    assert (result.code, result.out) == (2, "")
    assert error.startswith("error: ") and says in error
    assert help.startswith("  = help: ") and advice in help


def test_a_bad_value_from_a_variable_names_it():
    result = olmtool("validate", env={"OLMTOOL_VALIDATE_FAIL_ON": "never"})
    assert result.code == 2 and "unset OLMTOOL_VALIDATE_FAIL_ON" in result.err


def test_names_may_be_a_comma_list_and_an_empty_one_is_not_all():
    params = parse(("catalog", "remove"), ["c", "--channel=a, b", "--channel="]).params
    assert params["channels"] == ("a", "b", "")


def test_publish_defaults_to_the_bundle_that_the_settings_name():
    Path("olmtool.yaml").write_text("version: 1\noutputDir: dist/acme\n")
    result = olmtool("publish", "operatorhub", "--repo=hub", "--no-push")
    assert result.code == 2 and "dist/acme does not exist" in result.err


def test_the_json_report_is_the_same_beside_html():
    Draft("1.1.0").write(Path("old"))
    Draft("1.2.0").write(Path("new"))
    line = "validate", "new", "--against=old", "--format=json"
    for flags, hops in (((), 0), (("--judge-hops",), 1)):
        alone = olmtool(*line, *flags).json
        beside = olmtool(*line, *flags, "--report=html=a.html", "--report=json=a.json").json
        assert alone == beside == json.loads(Path("a.json").read_text())
        assert len(alone["hops"]) == hops
