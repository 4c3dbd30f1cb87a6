"""Every rule there is. Loading them all takes longer than checking a small bundle."""

import functools

from olmtool.core.rule import Rule
from olmtool.rules.subjects import RULE_SETS


@functools.cache
def all_rules() -> dict[str, Rule]:
    """By id, in the order of the ids."""
    declared = [rule for rule_set in RULE_SETS for rule in rule_set.rules]
    return {rule.id: rule for rule in sorted(declared, key=lambda rule: rule.id)}


@functools.cache
def rule_named(id: str) -> Rule:
    """Loads no further rules if it is among those that have run."""
    declared = (rule for rule_set in RULE_SETS for rule in rule_set.declared if rule.id == id)
    return next(declared, None) or all_rules()[id]
