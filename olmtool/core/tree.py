"""A directory to read from, whether it is on disk or was unpacked into memory."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from olmtool.core.document import SourceFile
from olmtool.core.errors import InputError
from olmtool.core.limits import MAX_FILE_BYTES
from olmtool.core.location import Location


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

    def is_dir(self, relative: str = "") -> bool:
        return os.path.isdir(os.path.join(self.directory, relative))

    def exists(self, relative: str) -> bool:
        return os.path.lexists(os.path.join(self.directory, relative))

    def file(self, relative: str) -> SourceFile:
        return read_file(os.path.join(self.directory, relative), self.show(relative))


class MemoryTree(Tree):
    def __init__(self, files: Mapping[str, bytes], shown_as: str) -> None:
        self.files = files
        self.path = shown_as

    def entries(self) -> list[Entry]:
        return sorted({Entry(path.partition("/")[0], "/" in path) for path in self.files})

    def subtree(self, relative: str) -> "MemoryTree":
        prefix = f"{relative}/" if relative else ""
        below = {p.removeprefix(prefix): c for p, c in self.files.items() if p.startswith(prefix)}
        return MemoryTree(below, self.show(relative))

    def is_dir(self, relative: str = "") -> bool:
        prefix = f"{relative}/" if relative else ""
        return any(path.startswith(prefix) for path in self.files)

    def exists(self, relative: str) -> bool:
        return relative in self.files or self.is_dir(relative)

    def file(self, relative: str) -> SourceFile:
        shown = self.show(relative)
        if relative in self.files:
            return SourceFile(shown, self.files[relative])
        return SourceFile(shown, b"", _unreadable(shown, "no such file"))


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
    return SourceFile(shown, b"", _unreadable(shown, reason))


def _unreadable(shown: str, reason: str | None) -> InputError:
    return InputError(
        f"cannot read {shown}: {reason}",
        "check the path and its permissions, or remove it if it does not belong there",
        Location(shown),
    )
