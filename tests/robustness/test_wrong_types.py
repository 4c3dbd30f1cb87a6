"""Whichever node of a file is wrong, a command gives its result or says what to do.

`olmtool(...)` raises what the handler of last resort would catch, so reaching that is a failure.
A seeded sample runs by default. OLMTOOL_TEST_FULL=1 makes every change at every node, with the
commands taking turns, which takes most of an hour.
"""

import json
import random
import re

import pytest

from olmtool.bundle.model import Bundle
from tests.robustness import wrong_type_scenarios as scenarios
from tests.support.hubs import isolate_git
from tests.support.mock_registry import isolate, running_mock
from tests.support.mutations import CHANGES, STRAY, Mutation, mutations, paths_in, sample, value_at
from tests.support.outside import require_program
from tests.support.scenarios import Stage, reach_only


@pytest.fixture
def stage_for(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    isolate_git(tmp_path, monkeypatch)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    with running_mock() as registry:
        registry.auth = None
        reach_only(monkeypatch, registry.host)
        yield lambda scenario: Stage(scenario(), registry.host)


def assert_ends_well(stage, command, mutation):
    try:
        result, written = stage.run(command, mutation)
    except Exception as crash:
        crash.add_note(f"olmtool {command}\nwith {mutation}")
        raise
    case = f"olmtool {command}\nwith {mutation}\n{result.err}"
    assert result.code in (0, 1, 2), case
    if result.code == 2:
        assert "help: " in result.err and not written, case
    for finding in json.loads(written.get("report.json", "{}")).get("findings", ()):
        assert finding["message"] and finding["help"], case


@pytest.mark.parametrize("scenario", scenarios.SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_any_node_may_be_wrong(scenario, stage_for):
    if scenario is scenarios.helm_config:
        require_program("helm")
    stage = stage_for(scenario)
    commands = random.Random(8).sample(stage.scenario.commands, len(stage.scenario.commands))
    for command in commands:  # or no mutation would get past the first check
        result, _ = stage.run(command)
        assert result.code in (0, 1), f"olmtool {command}\n{result.err}"

    for turn, mutation in enumerate(sample(mutations(stage.scenario.mutable, CHANGES), 20)):
        assert_ends_well(stage, commands[turn % len(commands)], mutation)


WEBHOOK_SERVICE = ("deploy.yaml", 10, "webhooks", 0, "clientConfig", "service")
ROLE, ANNOTATIONS = "bundle/manifests/role.yaml", "bundle/metadata/annotations.yaml"
# Each with the places that were once lost, which every run tries.
WRITERS = [
    (scenarios.manifests, "generate bundle", [(*WEBHOOK_SERVICE, "path")]),
    (
        scenarios.base_and_project,
        "generate bundle",
        [("PROJECT", "layout"), (scenarios.BASE_FILE, "spec", "relatedImages", 0, "name")],
    ),
    (scenarios.config, "generate bundle", []),
    (scenarios.bundle, "catalog render", [("bundle/metadata/dependencies.yaml",)]),
    (scenarios.catalog, "catalog render", []),
    (scenarios.basic_template, "catalog render", []),
    (scenarios.semver_template, "catalog render", []),
    (scenarios.olm_v1_bundle, "generate install", [(ROLE, "rules"), (ROLE, "kind")]),
    (scenarios.earlier_output, "init", [(ANNOTATIONS,), ("bundle/metadata/dependencies.yaml",)]),
]


def warnings_in(result):
    return {line for line in result.err.splitlines() if line.startswith("warning")}


@pytest.mark.parametrize(
    ("scenario", "start", "known"), WRITERS, ids=[each[0].__name__ for each in WRITERS]
)
def test_nothing_is_dropped_silently(scenario, start, known, stage_for):
    """A value of the wrong type is refused, warned of, or passed on, and never read as empty."""
    stage = stage_for(scenario)
    command = next(each for each in stage.scenario.commands if each.startswith(start))
    valid, valid_files = stage.run(command)
    assert valid.code == 0, valid.err

    data = stage.scenario.mutable
    for path in [*known, *sample(list(paths_in(data)), 10)]:
        wrong = [[STRAY]] if isinstance(value_at(data, path), dict) else {STRAY: {STRAY: 1}}
        result, files = stage.run(command, Mutation(path, wrong))

        is_told = result.code != 0 or warnings_in(result) - warnings_in(valid)
        is_passed_on = STRAY in result.out or any(STRAY.encode() in f for f in files.values())
        is_unused = (result.out, files) == (valid.out, valid_files)
        assert is_told or is_passed_on or is_unused, path


SETTINGS = ("olmtool.yaml",)
FOUND = [
    ("config", "generate", (*SETTINGS, "input", 0), "a\0b", "`input[0]` holds a NUL"),
    ("config", "generate", (*SETTINGS, "dockerfile"), "a\0b", "`dockerfile` holds a NUL"),
    ("config", "generate", (*SETTINGS, "useImageDigests"), 7, "must be true or false"),
    ("config", "generate", (*SETTINGS, "failOn"), ["error"], "`failOn` cannot be a list"),
    ("bundle", "catalog render", ("bundle/metadata/dependencies.yaml",), [{}], "`dependencies:`"),
    ("bundle", "catalog add", ("bundle/metadata/properties.yaml",), [{}], "`properties:`"),
    ("manifests", "generate", ("deploy.yaml", 0, "metadata"), ["a"], "is not a mapping"),
    ("manifests", "generate", ("deploy.yaml", 0, "metadata", "name"), ["a"], "is not a string"),
    ("layout", "validate", ("manifest.json", "layers"), {"a": "b"}, "is not a list"),
]


@pytest.mark.parametrize(("scenario", "start", "path", "change", "message"), FOUND)
def test_the_cause_is_named(scenario, start, path, change, message, stage_for):
    stage = stage_for(getattr(scenarios, scenario))
    command = next(each for each in stage.scenario.commands if each.startswith(start))

    result, _ = stage.run(command, Mutation(path, change))

    assert message in result.err
    assert scenario == "layout" or re.search(rf"--> {path[0]}:\d+", result.err)


def test_a_crash_fails_these_tests(stage_for, monkeypatch):
    stage = stage_for(scenarios.olm_v1_bundle)
    monkeypatch.setattr(Bundle, "csv", property(lambda bundle: len(None)))

    with pytest.raises(TypeError):
        assert_ends_well(stage, stage.scenario.commands[0], None)
