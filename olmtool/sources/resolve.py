"""Telling what a SOURCE argument is, by its content."""

import os
from typing import NamedTuple

from olmtool.bundle.model import Bundle, is_bundle
from olmtool.catalog.package_directory import CI_FILE, Hub, PackageDirectory
from olmtool.core.errors import InputError
from olmtool.core.tree import DiskTree, Tree

_GIT = "git:"
_OPERATORS = "operators"
_EXPECTED = (
    "give a bundle (a directory with manifests/ and metadata/), a package directory "
    "(<version>/manifests/), a hub checkout (operators/), or git:REV[:PATH]"
)


class BundleSource(NamedTuple):
    bundle: Bundle
    package: PackageDirectory | None = None
    """The package directory that it lies in, if any."""

    @property
    def path(self) -> str:
        return self.bundle.path


Source = BundleSource | PackageDirectory


def open_sources(argument: str, default_path: str = ".") -> list[Source]:
    """What the argument holds. `default_path` is the PATH of a `git:REV` that has none."""
    tree = _open_tree(argument, default_path)
    if is_bundle(tree) and not _is_package(tree):
        return [BundleSource(Bundle(tree), _package_around(tree))]
    if tree.is_dir(_OPERATORS) and (packages := _packages_in(tree.subtree(_OPERATORS), Hub(tree))):
        return packages
    if _is_package(tree):
        return [PackageDirectory(tree, _hub_around(tree.parent()))]
    # Such as bundle/ beside bundle-openshift/, which are no versions of one another.
    bundles = [BundleSource(Bundle(below)) for below in _folders(tree) if _is_whole_bundle(below)]
    if found := [*bundles, *_packages_in(tree, _hub_around(tree))]:
        return found
    raise InputError(f"{tree.path} is no source that olmtool can check", _hint(tree))


def _open_tree(argument: str, default_path: str) -> Tree:
    tree: Tree
    if argument.startswith(_GIT):
        from olmtool.sources.git import open_revision

        revision, _, path = argument.removeprefix(_GIT).partition(":")
        tree = open_revision(revision, path or default_path)
        exists = bool(tree.entries())
    else:
        tree, exists = DiskTree(argument), os.path.exists(argument)
    if not exists:
        raise InputError(f"{argument or 'an empty path'} does not exist", _EXPECTED)
    return tree


def _folders(tree: Tree) -> list[Tree]:
    return [tree.subtree(name) for name, is_dir in tree.entries() if is_dir and name[0] != "."]


def _is_whole_bundle(tree: Tree) -> bool:
    """Where nobody named the folder, `manifests/` alone is too common to go by."""
    return tree.is_dir("manifests") and tree.is_dir("metadata")


def _looks_like_version(name: str) -> bool:
    return name.removeprefix("v")[:1].isdigit()


def _is_package(tree: Tree) -> bool:
    if _is_whole_bundle(tree):
        return False
    names = [name for name, _ in tree.entries()]
    return any(name == CI_FILE or name.endswith("package.yaml") for name in names) or any(
        _looks_like_version(name) and is_bundle(tree.subtree(name)) for name in names
    )


def _packages_in(tree: Tree, hub: Hub | None) -> list[Source]:
    """In a hub every folder is a package, however broken."""
    folders = _folders(tree)
    packages = [below for below in folders if _is_package(below)]
    return [PackageDirectory(below, hub) for below in (folders if hub and packages else packages)]


def _package_around(bundle: Tree) -> PackageDirectory | None:
    if (parent := bundle.parent()) is None:
        return None
    hub = _hub_around(parent.parent())
    in_package = hub or (parent.exists(CI_FILE) and _looks_like_version(bundle.name))
    return PackageDirectory(parent, hub) if in_package else None


def _hub_around(operators: Tree | None) -> Hub | None:
    """A project may have a folder of that name too, with ./bundle in each operator's."""
    if operators is None or operators.name != _OPERATORS or (root := operators.parent()) is None:
        return None
    is_hub = any(is_dir and _is_package(operators.subtree(n)) for n, is_dir in operators.entries())
    return Hub(root) if is_hub else None


def _hint(tree: Tree) -> str:
    parent = tree.parent()
    for above in (parent, parent and parent.parent()):
        if above and _is_whole_bundle(above):
            return f"give the bundle that it is part of: {above.path}"
    return _EXPECTED
