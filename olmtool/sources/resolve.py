"""Telling what a SOURCE argument is, by its content."""

from olmtool.bundle.model import Bundle, is_bundle
from olmtool.core.errors import InputError
from olmtool.core.tree import DiskTree

_EXPECTED = "give a bundle directory: one that holds manifests/ and metadata/"


def open_bundle(source: str) -> Bundle:
    tree = DiskTree(source)
    if not tree.exists(""):
        raise InputError(f"{source} does not exist", _EXPECTED)
    if not is_bundle(tree):
        raise InputError(f"{source} is not a bundle directory", _EXPECTED)
    return Bundle(tree)
