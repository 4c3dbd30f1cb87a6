"""Reading a catalog directory."""

from olmtool.catalog.model import Catalog
from olmtool.core.tree import Tree


def load_catalog(tree: Tree) -> Catalog:
    """Every file below the root, whatever its name."""
    return Catalog([tree.file(path) for path in tree.walk()], tree.path)
