"""Rules are loaded by their set, so each must be declared where its set looks."""

import importlib
import pkgutil
import subprocess
import sys

import olmtool.rules
from olmtool.rules.subjects import RULE_SETS
from tests.support.outside import REPOSITORY


def test_every_rule_is_declared_in_a_home_of_its_set():
    for module in pkgutil.walk_packages(olmtool.rules.__path__, "olmtool.rules."):
        importlib.import_module(module.name)

    astray = [
        rule.id
        for rule_set in RULE_SETS
        for rule in rule_set.declared
        if not {rule.check.__module__, rule.check.__module__.rpartition(".")[0]} & {*rule_set.homes}
    ]
    assert astray == []


def test_a_lone_bundle_loads_nothing_that_is_slow_and_not_needed(tmp_path):
    script = "import sys; from olmtool.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "validate", REPOSITORY / "bundle"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = set(output.stdout.split())

    assert "olmtool.rules.bundle.layout" in loaded
    slow = {"yaml", "jsonschema", "requests", "rich", "multiprocessing", "platformdirs"}
    assert loaded.isdisjoint({*slow, "olmtool.rules.catalog", "olmtool.rules.crd_changes"})
