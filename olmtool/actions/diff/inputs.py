"""Opening what `diff` is given: its two sides, and a user's own resources."""

import json
from collections.abc import Iterable, Iterator, Sequence

from olmtool.bundle.format import MANIFEST_SUFFIXES
from olmtool.bundle.model import Bundle, is_bundle
from olmtool.core.document import Node, SourceFile
from olmtool.core.errors import InputError, UsageError
from olmtool.core.location import Location
from olmtool.core.tree import MemoryTree, Tree
from olmtool.core.yaml.positions import Position
from olmtool.crd.model import CRD_KIND
from olmtool.sources.images import is_surely_image, names_image
from olmtool.sources.resolve import open_path

_EXPECTED = "give two bundles (directories that hold manifests/ and metadata/) or two files of CRDs"


class _PartOfFile(SourceFile):
    """One of a file's objects, as a manifest. Its nodes keep their places in the real file.

    It has content of its own, because work on a CRD is cached by the content of its file.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(node.file.path, json.dumps(node.value, default=str).encode())
        self._whole = node
        self.documents = (Node(node.value, self, 0),)

    def positions(self, document: int) -> Position:
        return self._whole.file.positions(self._whole.document).find(self._whole.path)[0]

    def at(self, line: int, column: int = 1, width: int = 1) -> Location:
        return self._whole.file.at(line, column, width)


class CrdFile(Bundle):
    """The CRDs of one file, as a bundle that has a manifest for each and nothing else."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(MemoryTree({}, file.path))
        objects = _unwrapped(file.require_documents())
        crds = [node for node in objects if node["kind"].text == CRD_KIND]
        if not crds:
            raise InputError(f"{file.path} holds no {CRD_KIND}", _EXPECTED, file.location)
        seen = set()
        for name in (node["metadata"]["name"] for node in crds):
            if name.text in seen:
                raise name.error(f"{file.path} holds the CRD `{name.text}` twice", "remove one")
            seen.add(name.text)
        self.manifest_files = (file,) if crds == [file.root] else tuple(map(_PartOfFile, crds))


def open_sides(old: str, new: str) -> tuple[Bundle, Bundle]:
    """A `git:REV` without a path takes that of the other side."""
    before, after = _open_side(old, new), _open_side(new, old)
    if isinstance(before, CrdFile) != isinstance(after, CrdFile):
        file, bundle = (before, after) if isinstance(before, CrdFile) else (after, before)
        raise UsageError(f"{file.path} is a file, but {bundle.path} is a bundle", _EXPECTED)
    return before, after


def read_resources(arguments: Sequence[str]) -> list[Node]:
    """Every object in the files, and in the YAML and JSON files below the directories."""
    files = {file.path: file for argument in arguments for file in _files(argument)}
    found = [node for file in files.values() for node in _unwrapped(file.require_documents())]
    for node in found:
        if not (node["apiVersion"].text and node["kind"].text):
            advice = "give what `kubectl get -o yaml` prints: objects with `apiVersion` and `kind`"
            raise node.error("this is no Kubernetes resource", advice)
    return found


def _open_side(argument: str, other: str) -> Bundle:
    is_on_disk = not (other.startswith("git:") or names_image(other))
    found = _open(argument, _EXPECTED, other if is_on_disk else ".")
    if isinstance(found, SourceFile):
        return CrdFile(found)
    if not is_bundle(found):
        raise InputError(f"{found.path} is not a bundle", _EXPECTED)
    return Bundle(found)


def _open(argument: str, advice: str, default_path: str = ".") -> Tree | SourceFile:
    try:
        return open_path(argument, default_path)
    except InputError as error:
        if argument.startswith("git:") or names_image(argument) or is_surely_image(argument):
            raise
        raise InputError(error.message, advice) from None


def _files(argument: str) -> list[SourceFile]:
    advice = "save the resources first: kubectl get KIND --all-namespaces -o yaml > resources.yaml"
    found = _open(argument, advice)
    if isinstance(found, SourceFile):
        return [found]
    paths = [
        p for p in found.walk() if p.lower().endswith(MANIFEST_SUFFIXES) and "/." not in f"/{p}"
    ]
    if not paths:
        raise InputError(f"{found.path} holds no YAML or JSON file", advice)
    return list(map(found.file, paths))


def _unwrapped(documents: Iterable[Node]) -> Iterator[Node]:
    for node in documents:
        if node["kind"].text.endswith("List") and type(node["items"].value) is list:
            yield from _unwrapped(node["items"])
        else:
            yield node
