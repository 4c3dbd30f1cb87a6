"""The catalog of a release, as it will be, and its image."""

import os
from pathlib import Path
from typing import NamedTuple

from olmtool.actions.catalog.add import Addition, add_to_catalog
from olmtool.actions.catalog.change import CatalogChange, open_catalog
from olmtool.actions.image.build import SCRATCH
from olmtool.actions.image.options import fetch_image
from olmtool.actions.image.push import TagTakenError
from olmtool.actions.release.bundle import pushed_at
from olmtool.actions.release.settings import Destinations
from olmtool.bundle.model import Bundle
from olmtool.catalog.image import catalog_files, catalog_image
from olmtool.catalog.load import catalog_paths
from olmtool.core.errors import UsageError
from olmtool.core.image_reference import ImageReference
from olmtool.core.tree import DiskTree, MemoryTree, display_path
from olmtool.oci.image import Artifact, one_image
from olmtool.oci.layers import layer_files


class CatalogImage(NamedTuple):
    tree: MemoryTree
    artifact: Artifact
    is_pushed: bool
    replaces_another: bool
    """Whether the tag holds a catalog with other files now."""


def add_bundle(to: Destinations, path: Path, bundle: Bundle, image: str) -> CatalogChange:
    level = to.config.merged("catalog").get("migrateLevel")
    addition = Addition(image, csv_metadata=None if level is None else level.text != "none")
    csv = bundle.csv
    if csv and not (csv.spec["replaces"].text or csv.spec["skips"].texts):
        # As in a hub's semver-mode. A semver template makes its own edges, whatever the mode.
        addition = addition._replace(mode="semver")
    return add_to_catalog(path, bundle, addition)


def has_releases(path: Path) -> bool:
    catalog = open_catalog(path, create=True)
    return bool(catalog.template or any(p.bundles for p in catalog.catalog.packages.values()))


def build_catalog_image(change: CatalogChange, name: ImageReference, base: str) -> CatalogImage:
    """An image that has these files already stands, though its base has moved on since."""
    files = _files_after(change)
    tree = MemoryTree(files, change.path)
    if pushed := pushed_at(name):
        theirs = catalog_files(one_image(pushed, str(name)))
        if theirs is None:
            advice = "give `catalogImage` a repository or tag of its own"
            raise TagTakenError(f"{name} already holds an image that is not a catalog", advice)
        if theirs == files:
            return CatalogImage(tree, pushed, is_pushed=True, replaces_another=False)
    artifact = catalog_image(tree, None if base == SCRATCH else fetch_image(base))
    return CatalogImage(tree, artifact, is_pushed=False, replaces_another=pushed is not None)


def _files_after(change: CatalogChange) -> dict[str, bytes]:
    directory = Path(change.path)
    if directory.is_file() or any(file.path == directory for file in change.files):
        raise UsageError(
            f"{display_path(directory)} is a file, and only a directory becomes a catalog image",
            "point `catalog.path` at a catalog directory, or leave out `catalogImage`",
        )
    tree = DiskTree(directory)
    files = layer_files(tree, catalog_paths(tree)) if directory.is_dir() else {}
    for file in change.files:
        path = Path(os.path.relpath(file.path, directory)).as_posix()
        if file.new is None:
            files.pop(path, None)
        else:
            files[path] = file.new
    return files
