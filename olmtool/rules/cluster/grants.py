"""What an RBAC rule allows."""

from collections.abc import Iterable

from olmtool.bundle.csv import Csv
from olmtool.core.document import Node


def csv_rules(csv: Csv) -> list[Node]:
    return [rule for permission in csv.permissions for rule in permission["rules"]]


def names(rule: Node, group: str, resource: str) -> bool:
    """Whether the rule spells the resource out, rather than reaching it through a wildcard."""
    return group in rule["apiGroups"].texts and resource in rule["resources"].texts


def covers(listed: Node, wanted: Iterable[str]) -> bool:
    """Whether a rule's list of groups, resources or verbs takes in any of those wanted."""
    return not {"*", *wanted}.isdisjoint(listed.texts)
