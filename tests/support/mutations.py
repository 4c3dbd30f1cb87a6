"""Small wrong changes to valid data, one node at a time."""

import copy
import random
from typing import Any, NamedTuple

from tests.support.outside import FULL

STRANGERS = [None, True, 7, 1.5, "", "text", [], ["text"], [{"a": None}], {}, {"a": ["b"]}]
"""A value of each type."""

STRAY = "stray"
"""In no fixture, so it shows where a wrong value went."""
HUGE = 10**400
"""Beyond a float. Only JSON reads it as a number."""
ODD_VALUES = [
    *(False, -1, 2**63, HUGE, 1e300),
    *("é {0} %s [(\\\n<a> '\"", "a\0b", "²", "9" * 5000),
    *([None], [[STRAY]], {STRAY: {STRAY: 1}}),
]


class Key(NamedTuple):
    """In place of a value: the node's key becomes this YAML, without quotes."""

    yaml: str

    @property
    def placeholder(self):
        return f"unquoted-key-{self.yaml.encode().hex()}"


KEYS = [Key("7"), Key("null"), Key("[a]")]
DELETE = ...
CHANGES = [*STRANGERS, *ODD_VALUES, *KEYS, DELETE]


class Mutation(NamedTuple):
    path: tuple[str | int, ...]
    change: Any

    def __repr__(self):
        change = "deleted" if self.change is DELETE else f"= {self.change!r:.40}"
        return f"{' > '.join(map(str, self.path))} {change}"

    def applied_to(self, value):
        """A copy, which shares with `value` all that is not on the path."""
        result = parent = copy.copy(value)
        *steps, last = self.path
        for step in steps:
            parent[step] = copy.copy(parent[step])
            parent = parent[step]
        if self.change is DELETE:
            del parent[last]
        elif isinstance(self.change, Key):
            parent[self.change.placeholder] = parent.pop(last)
        else:
            parent[last] = copy.deepcopy(self.change)
        return result


def paths_in(value):
    """The path of every node below `value`."""
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield (step,)
            yield from ((step, *below) for below in paths_in(value[step]))


def value_at(value, path):
    for step in path:
        value = value[step]
    return value


def mutations(value, changes=STRANGERS):
    """Every change at every node."""
    return [
        Mutation(path, change)
        for path in paths_in(value)
        for change in changes
        if not isinstance(change, Key) or (len(path) > 1 and isinstance(path[-1], str))
    ]


def sample(items, count, seed=8):
    """The same few every time, or all of them under OLMTOOL_TEST_FULL=1."""
    return items if FULL else random.Random(seed).sample(items, min(count, len(items)))
