"""Bundle and catalog images as sources, and the registry client that a run shares."""

import json
import os
import re
from collections.abc import Generator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from olmtool.bundle.model import Bundle, is_bundle
from olmtool.core.errors import InputError, OlmtoolError
from olmtool.core.image_reference import parse_image_reference
from olmtool.core.tree import MemoryTree, Tree
from olmtool.oci.access import RegistryAccess

if TYPE_CHECKING:
    from olmtool.oci.image import Image
    from olmtool.oci.registry import Registry

REGISTRY_PREFIX = "docker://"
LAYOUT_PREFIX = "oci:"

_PARALLEL_PULLS = 8
# Narrower than in a reference, so that folders such as `Bundles` and `v4.20` are no hosts.
_REGISTRY_HOST = re.compile(r"localhost|.+:[0-9]+|.+\.[A-Za-z]{2,}|[0-9]+(\.[0-9]+){3}")
_SQLITE_LABEL = "operators.operatorframework.io.index.database.v1"
# Where workers are spawned and not forked, the environment is all that they inherit.
_ACCESS_VARIABLE = "_OLMTOOL_REGISTRY_ACCESS"
_access = RegistryAccess(*json.loads(os.environ.get(_ACCESS_VARIABLE, "[]")))


def use_registry(access: RegistryAccess) -> None:
    """How this process and its workers reach registries from now on."""
    global _access
    _access = access
    os.environ[_ACCESS_VARIABLE] = json.dumps(access._replace(on_note=None, on_transfer=None))
    _registry_of.cache_clear()
    _pulled.cache_clear()


def shared_registry() -> "Registry":
    return _registry_of(os.getpid())


@cache
def _registry_of(process: int) -> "Registry":
    """One for each process: a forked worker must not talk over its parent's connections."""
    from olmtool.oci.registry import Registry

    return Registry(_access)


class ImageTree(MemoryTree):
    """The bundle or the catalog in an image, shown as the argument that named the image."""


def names_image(argument: str) -> bool:
    return argument.startswith((REGISTRY_PREFIX, LAYOUT_PREFIX))


def pulled_from(tree: Tree) -> str:
    """The reference, as it was typed, if the tree came from a registry."""
    is_pulled = isinstance(tree, ImageTree) and tree.path.startswith(REGISTRY_PREFIX)
    return tree.path.removeprefix(REGISTRY_PREFIX) if is_pulled else ""


def is_surely_image(text: str, folder: str = ".") -> bool:
    """Whether a bare reference cannot be a path from `folder`: a typo must not become a pull."""
    image = parse_image_reference(text)
    if image is None or text.startswith(("git:", LAYOUT_PREFIX)):
        return False
    if os.path.lexists(os.path.join(folder, text.partition("/")[0])):
        return False
    if image.tag or image.digest:
        return "/" in text
    is_file = image.path.endswith((".yaml", ".yml", ".json"))
    return not is_file and _REGISTRY_HOST.fullmatch(image.host) is not None


def starts_with_registry(text: str) -> bool:
    return is_surely_image(text) and _REGISTRY_HOST.fullmatch(text.partition("/")[0]) is not None


def open_image(argument: str) -> ImageTree:
    """`argument` is `docker://REF` or `oci:PATH`."""
    if argument.startswith(REGISTRY_PREFIX):
        return _pulled(argument)

    from olmtool.oci import layout
    from olmtool.oci.image import one_image

    artifact = layout.load(*layout.split_tag(argument.removeprefix(LAYOUT_PREFIX)))
    return _unpacked(one_image(artifact, argument), argument)


@lru_cache(maxsize=2)
def _pulled(argument: str) -> ImageTree:
    """A command may open its source twice, and must see the same content though the tag moves."""
    return _pull(argument)


def pull_bundles(references: Sequence[str]) -> Generator[Bundle | OlmtoolError, None, None]:
    """In order, while later ones are pulled. Closing it gives up those that have not begun."""
    if not references:
        return
    from concurrent.futures import ThreadPoolExecutor

    shared_registry()  # before the threads, which would each make one
    pool = ThreadPoolExecutor(_PARALLEL_PULLS)
    try:
        yield from pool.map(_bundle_or_error, references)
    finally:
        pool.shutdown(cancel_futures=True)


def _bundle_or_error(reference: str) -> Bundle | OlmtoolError:
    try:
        tree = _pull(REGISTRY_PREFIX + reference)
    except OlmtoolError as error:
        return error
    if not is_bundle(tree):
        return InputError(f"{tree.path} is not a bundle image", "check the reference")
    return Bundle(tree)


def _pull(argument: str) -> ImageTree:
    from olmtool.oci.image import one_image
    from olmtool.oci.registry import parse_target

    artifact = shared_registry().pull(parse_target(argument))
    return _unpacked(one_image(artifact, argument), argument)


def _unpacked(image: "Image", name: str) -> ImageTree:
    from olmtool.bundle.image import bundle_files
    from olmtool.catalog.image import catalog_files

    files = catalog_files(image)
    if files is None and _SQLITE_LABEL in image.labels:
        advice = "turn it into a file-based catalog with `opm migrate`"
        raise InputError(f"{name} is a SQLite index, which is not supported", advice)
    if files is None and (files := bundle_files(image)) is None:
        raise InputError(
            f"{name} is neither a bundle image nor a catalog image, by its labels",
            "check the reference: the operator's own image often has a similar name",
        )
    if not files:
        advice = "build it again, with the files where its labels say that they are"
        raise InputError(f"{name} holds no bundle or catalog files", advice)
    return ImageTree(files, name)
