"""Phrases that the catalog rules share."""

from collections.abc import Sequence

from olmtool.core.document import Node
from olmtool.core.location import Location
from olmtool.core.rule import Fault

_MOST_NAMES = 5


def fatal(message: str, at: Node | Location, help: str, bundle: str | None = None) -> Fault:
    """A fault on which `opm serve` exits, which takes every other package down too."""
    consequence = "opm refuses this, so the whole catalog would be unavailable"
    return Fault(f"{message}; {consequence}", at, help, bundle=bundle or None)


def title(node: Node) -> str:
    """Such as "the channel `stable`"."""
    kind, name = node["schema"].text.removeprefix("olm."), node["name"].text
    return f"the {kind} `{name}`" if name else f"an `{node['schema'].text}` object"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def place(node: Node) -> str:
    return f"{node.file.path}:{node.location.line}"
