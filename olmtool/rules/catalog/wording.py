"""Phrases that the catalog rules share."""

from olmtool.core.document import Node
from olmtool.core.location import Location
from olmtool.core.rule import Fault


def fatal(message: str, at: Node | Location, help: str, bundle: str | None = None) -> Fault:
    """A fault on which `opm serve` exits, which takes every other package down too."""
    consequence = "opm refuses this, so the whole catalog would be unavailable"
    return Fault(f"{message}; {consequence}", at, help, bundle=bundle or None)


def title(node: Node) -> str:
    """Such as "the channel `stable`"."""
    kind, name = node["schema"].text.removeprefix("olm."), node["name"].text
    return f"the {kind} `{name}`" if name else f"an `{node['schema'].text}` object"


def place(node: Node) -> str:
    return f"{node.file.path}:{node.location.line}"
