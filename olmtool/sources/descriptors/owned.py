"""The entries of a CSV's `spec.customresourcedefinitions.owned`, as they are written."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from olmtool.bundle.recipe import Notice

Entry = dict[str, Any]
SECTIONS = {"spec": "specDescriptors", "status": "statusDescriptors"}


class Refreshed(NamedTuple):
    owned: list[Entry]
    notices: list[Notice]


def position(owned: Sequence[Entry], group: str, version: str, kind: str) -> int:
    """Where the API's entry is, or the end of the list."""
    apis = [(str(e.get("name")).partition(".")[2], e.get("version"), e.get("kind")) for e in owned]
    return apis.index((group, version, kind)) if (group, version, kind) in apis else len(apis)


def items(entry: Entry, key: str) -> list[Entry]:
    return list(entry.get(key) or ())
