"""A package as a hub keeps it: one bundle directory a version, and perhaps a `ci.yaml`."""

from functools import cached_property

from olmtool.bundle.model import Bundle, is_bundle
from olmtool.core.document import SourceFile
from olmtool.core.tree import Tree

CI_FILE = "ci.yaml"


class Hub:
    """A checkout of a hub: `operators/`, and perhaps `catalogs/` and `config.yaml`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree


class PackageDirectory:
    def __init__(self, tree: Tree, hub: Hub | None = None) -> None:
        self.tree = tree
        self.path = tree.path
        self.name = tree.name
        self.hub = hub

    @cached_property
    def bundles(self) -> tuple[Bundle, ...]:
        """In the order of their directories' names."""
        below = (self.tree.subtree(name) for name, is_dir in self.tree.entries() if is_dir)
        return tuple(Bundle(tree) for tree in below if is_bundle(tree))

    @cached_property
    def ci(self) -> SourceFile | None:
        return self.tree.file(CI_FILE) if self.tree.exists(CI_FILE) else None
