"""Examples of rules: a change to the clean bundle, and what the rule must then say.

To cover a rule, add `fails(...)` to the list `EXAMPLES` of any module in `examples/`. The clean
bundle is every rule's passing example; add `passes(...)` for whatever might be a false alarm.
A subject other than one bundle is covered by giving its examples their own `run`.
"""

import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

from olmtool.bundle.model import Bundle
from olmtool.core.findings import Finding, Skipped
from olmtool.core.tree import DiskTree
from olmtool.rules.engine import check_bundle
from olmtool.rules.registry import all_rules
from olmtool.rules.selection import Selection
from tests.rules import examples
from tests.support.bundles import Draft


def every_rule(platform=None):
    return Selection(platform, select=all_rules())


def run_on_bundle(change, directory, platform=None):
    draft = Draft()
    change(draft)
    return list(
        check_bundle(Bundle(DiskTree(draft.write(directory), "bundle")), every_rule(platform))
    )


class Example(NamedTuple):
    rule: str
    verdict: str
    change: Callable
    says: str = ""
    """Part of the message or the help, or of the reason for a skip."""
    at: str = ""
    """Part of the line that the finding points at."""
    severity: str | None = None
    also: tuple[str, ...] = ()
    """Every other rule that reports the change. Any more would be a cascade."""
    count: int = 1
    run: Callable = run_on_bundle


def fails(rule, change, says="", **expected):
    return Example(rule, "fails", change, says, **expected)


def passes(rule, change, **expected):
    return Example(rule, "passes", change, **expected)


def skips(rule, change, says="", **expected):
    return Example(rule, "skips", change, says, **expected)


def all_examples():
    modules = pkgutil.iter_modules(examples.__path__, f"{examples.__name__}.")
    return [e for module in modules for e in importlib.import_module(module.name).EXAMPLES]


def findings_in(outcomes):
    return [outcome for outcome in outcomes if isinstance(outcome, Finding)]


def skips_in(outcomes):
    return [outcome for outcome in outcomes if isinstance(outcome, Skipped)]


def both(*changes):
    return lambda draft: [change(draft) for change in changes]


def rename(mapping, old, new):
    mapping[new] = mapping.pop(old)
