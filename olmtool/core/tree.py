"""A directory to read from, whether it is on disk or was unpacked into memory."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, Self, TypeVar

from olmtool.core.document import SourceFile
from olmtool.core.errors import InputError
from olmtool.core.limits import MAX_FILE_BYTES
from olmtool.core.location import Location

_Content = TypeVar("_Content")


class Entry(NamedTuple):
    name: str
    is_dir: bool


class Tree(ABC):
    """Paths inside a tree are relative, with forward slashes."""

    path: str
    """The root, as it is shown to the user."""

    @abstractmethod
    def entries(self) -> list[Entry]:
        """What the root holds, by name. Empty if it is no directory."""

    @abstractmethod
    def subtree(self, relative: str) -> "Tree": ...

    @abstractmethod
    def parent(self) -> "Tree | None": ...

    @abstractmethod
    def is_dir(self, relative: str = "") -> bool: ...

    @abstractmethod
    def exists(self, relative: str) -> bool: ...

    @abstractmethod
    def file(self, relative: str) -> SourceFile:
        """Never raises: a file that cannot be read comes back with its `error` set."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def show(self, relative: str) -> str:
        if not relative:
            return self.path
        return relative if self.path == "." else f"{self.path.rstrip('/')}/{relative}"

    def walk(self) -> Iterator[str]:
        """Every file below the root, in name order."""
        for name, is_dir in self.entries():
            if is_dir:
                yield from (f"{name}/{below}" for below in self.subtree(name).walk())
            else:
                yield name


class DiskTree(Tree):
    def __init__(self, directory: str | os.PathLike[str], shown_as: str | None = None) -> None:
        self.directory = os.fspath(directory)
        self.path = shown_as or display_path(directory)

    @property
    def name(self) -> str:
        return os.path.basename(os.path.abspath(self.directory))

    def entries(self) -> list[Entry]:
        if not self.is_dir():
            return []
        try:
            with os.scandir(self.directory) as found:
                return sorted(Entry(entry.name, self._leads_down(entry)) for entry in found)
        except OSError as error:
            raise _unreadable(self.path, error.strerror) from None

    def _leads_down(self, entry: os.DirEntry[str]) -> bool:
        """A link back up is listed as a file, so that a walk ends and reports it as unreadable."""
        if not entry.is_symlink():
            return entry.is_dir()
        if not os.path.isdir(entry.path):
            return False
        above = os.path.abspath(self.directory)
        while not os.path.samefile(above, entry.path):
            if above == (above := os.path.dirname(above)):
                return True
        return False

    def subtree(self, relative: str) -> "DiskTree":
        return DiskTree(os.path.join(self.directory, relative), self.show(relative))

    def parent(self) -> "DiskTree | None":
        above, name = os.path.split(os.path.abspath(self.directory))
        return DiskTree(above) if name else None

    def is_dir(self, relative: str = "") -> bool:
        return os.path.isdir(os.path.join(self.directory, relative))

    def exists(self, relative: str) -> bool:
        return os.path.lexists(os.path.join(self.directory, relative))

    def file(self, relative: str) -> SourceFile:
        return read_file(os.path.join(self.directory, relative), self.show(relative))


class ListedTree(Tree, Generic[_Content]):
    """A tree whose paths are all known up front. A subclass says how a file is read."""

    def __init__(
        self, files: Mapping[str, _Content], shown_as: str, parent: Tree | None = None
    ) -> None:
        self.files = files
        self.path = shown_as
        self._parent = parent

    @property
    def name(self) -> str:
        return super().name.rpartition(":")[2]  # git:REV:PATH

    @cached_property
    def _folders(self) -> dict[str, Self]:
        grouped: dict[str, dict[str, _Content]] = {}
        for path, content in self.files.items():
            folder, slash, rest = path.partition("/")
            if slash:
                grouped.setdefault(folder, {})[rest] = content
        return {name: type(self)(files, self.show(name), self) for name, files in grouped.items()}

    def entries(self) -> list[Entry]:
        files = (Entry(path, False) for path in self.files if "/" not in path)
        return sorted([*files, *(Entry(name, True) for name in self._folders)])

    def subtree(self, relative: str) -> Self:
        name, _, rest = relative.partition("/")
        if not name:
            return self
        return (self._folders.get(name) or type(self)({}, self.show(name), self)).subtree(rest)

    def parent(self) -> Tree | None:
        return self._parent

    def is_dir(self, relative: str = "") -> bool:
        return bool(self.subtree(relative).files)

    def exists(self, relative: str) -> bool:
        return relative in self.files or self.is_dir(relative)


class MemoryTree(ListedTree[bytes]):
    def file(self, relative: str) -> SourceFile:
        if relative not in self.files:
            return unreadable_file(self.show(relative), "no such file")
        return SourceFile(self.show(relative), self.files[relative])


def display_path(path: str | os.PathLike[str]) -> str:
    """A path as reports give it: relative to the working directory, with forward slashes."""
    try:
        return os.path.relpath(path or ".").replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return os.fspath(path)


def read_file(path: str | os.PathLike[str], shown_as: str | None = None) -> SourceFile:
    """Never raises: a file that cannot be read comes back with its `error` set."""
    shown = shown_as or display_path(path)
    try:
        status = os.stat(path)
        # Opening a FIFO would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            reason = "it is not a regular file"
        elif status.st_size > MAX_FILE_BYTES:
            reason = f"it is larger than {MAX_FILE_BYTES >> 20} MiB"
        else:
            with open(path, "rb") as stream:
                return SourceFile(shown, stream.read())
    except OSError as error:
        reason = error.strerror or str(error)
    return unreadable_file(shown, reason)


def unreadable_file(shown: str, reason: str) -> SourceFile:
    return SourceFile(shown, b"", _unreadable(shown, reason))


def _unreadable(shown: str, reason: str | None) -> InputError:
    return InputError(
        f"cannot read {shown}: {reason}",
        "check the path and its permissions, or remove it if it does not belong there",
        Location(shown),
    )
