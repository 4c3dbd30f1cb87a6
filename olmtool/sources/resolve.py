"""Telling what a SOURCE argument is, by its content."""

from olmtool.bundle import format
from olmtool.bundle.model import Bundle
from olmtool.core.errors import InputError
from olmtool.core.tree import DiskTree, Tree

_EXPECTED = "give a bundle directory: one that holds manifests/ and metadata/"


def open_bundle(source: str) -> Bundle:
    tree = DiskTree(source)
    if not tree.exists(""):
        raise InputError(f"{source} does not exist", _EXPECTED)
    if not is_bundle(tree):
        raise InputError(f"{source} is not a bundle directory", _EXPECTED)
    return Bundle(tree)


def is_bundle(tree: Tree) -> bool:
    """Half a bundle counts, so that the rules can say which half is missing."""
    return tree.is_dir(format.MANIFESTS_DIR) or tree.is_dir(format.METADATA_DIR)
