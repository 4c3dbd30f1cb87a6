"""Every rule there is. Importing a module of rules declares them."""

import functools
import importlib
import pkgutil

import olmtool.rules
from olmtool.core.rule import Rule
from olmtool.rules.subjects import RULE_SETS


@functools.cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order of the ids."""
    for module in pkgutil.walk_packages(olmtool.rules.__path__, "olmtool.rules."):
        importlib.import_module(module.name)
    declared = [rule for rule_set in RULE_SETS for rule in rule_set.rules]
    return {rule.id: rule for rule in sorted(declared, key=lambda rule: rule.id)}
