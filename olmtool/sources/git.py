"""A directory as it is in a git revision, read without touching the work tree."""

import io
import os
import posixpath
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from olmtool.core.document import SourceFile
from olmtool.core.errors import UsageError
from olmtool.core.limits import MAX_GIT_FOLDER_BYTES, MAX_GIT_LISTING_BYTES
from olmtool.core.programs import run_program
from olmtool.core.tree import ListedTree, file_within_limits, require_shallow, unreadable_file

_LINK_MODE = "120000"
_PARTIAL = "a partial clone may lack these files: run `git fetch --refetch --no-filter`"


class _Blob(NamedTuple):
    repository: str
    name: str
    """What `git cat-file` calls it."""


class GitTree(ListedTree[_Blob]):
    def file(self, relative: str) -> SourceFile:
        folder, _, name = relative.rpartition("/")
        if folder:
            return self.subtree(folder).file(name)
        if name not in self._contents:
            return unreadable_file(self.show(name), "it is not a file in that revision")
        return file_within_limits(self.show(name), self._contents[name])

    @cached_property
    def _contents(self) -> Mapping[str, bytes]:
        """The files at the top, all in one run of git."""
        blobs = {name: blob for name, blob in self.files.items() if "/" not in name}
        if not blobs:
            return {}
        request = os.fsencode("".join(f"{blob.name}\n" for blob in blobs.values()))
        repository = next(iter(blobs.values())).repository
        batch = ("cat-file", "--batch", "--follow-symlinks")
        output = io.BytesIO(
            _git(
                repository, *batch, stdin=request, at_most=MAX_GIT_FOLDER_BYTES, if_failed=_PARTIAL
            )
        )
        contents = {}
        for name in blobs:
            header = output.readline().split()
            if header[-1].isdigit():
                content = output.read(int(header[-1]))
                output.readline()
                if header[1] == b"blob":
                    contents[name] = content
        return contents


def open_revision(revision: str, path: str) -> GitTree | SourceFile | None:
    """`path` starts at the working directory. None if the revision lacks it."""
    if not revision or revision.startswith("-"):
        raise UsageError(f"`{revision}` is not a git revision", "write git:REV or git:REV:PATH")
    root = os.fsdecode(_git(".", "rev-parse", "--show-toplevel")).rstrip("\n")
    advice = f"check that {revision} exists here; a shallow CI checkout must fetch it first"
    found = _git(root, "rev-parse", "--verify", f"{revision}^{{commit}}", if_failed=advice)
    commit = found.decode().strip()
    inside = os.path.relpath(os.path.realpath(path), os.path.realpath(root)).replace(os.sep, "/")
    files = {}
    for row in _git(root, "ls-tree", "-r", "-z", commit, "--", inside).split(b"\0")[:-1]:
        details, _, name = os.fsdecode(row).partition("\t")
        mode, _, object_id = details.split()
        require_shallow(name)
        # Only a path lets git follow a link, and only an id is safe for any name.
        follow = mode == _LINK_MODE and "\n" not in name
        files[posixpath.relpath(name, inside)] = _Blob(
            root, f"{commit}:{name}" if follow else object_id
        )
    tree = GitTree(files, f"git:{revision}:{posixpath.normpath(path)}")
    if "." in files:
        return file_within_limits(tree.path, tree._contents.get(".", b""))
    return tree if files else None


def _git(
    directory: str,
    *arguments: str,
    stdin: bytes = b"",
    at_most: int | None = None,
    if_failed: str = "run olmtool inside the git checkout, and give a path in it",
) -> bytes:
    return run_program(
        ["git", "--literal-pathspecs", *arguments],
        cwd=directory,
        stdin=stdin,
        at_most=at_most or MAX_GIT_LISTING_BYTES,
        env={"GIT_NO_LAZY_FETCH": "1"},  # a partial clone would otherwise use the network
        if_missing="install git, or give a directory",
        if_failed=if_failed,
    )
