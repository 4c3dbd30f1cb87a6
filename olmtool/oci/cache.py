"""Manifests and blobs kept on disk by digest. A cache that fails only makes a run slower."""

import hashlib
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from olmtool.oci.content import Descriptor, verified

MAX_CACHE_BYTES = 1024 * 1024 * 1024
MAX_ENTRY_BYTES = 64 * 1024 * 1024
"""Room for a large catalog, but not for the layers of a whole operating system."""
CHUNK_BYTES = 256 * 1024


def default_directory() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("olmtool", appauthor=False) / "blobs"


class Cache:
    """Entries arrive by rename and are hashed on each use, so runs share them without a lock."""

    def __init__(self, directory: Path, limit: int = MAX_CACHE_BYTES) -> None:
        self._directory = directory
        self._limit = limit
        self._lock = threading.Lock()
        self._room = -1  # unknown until the first write lists the directory

    def get(self, digest: str) -> Iterator[bytes] | None:
        """None unless the whole entry is there and right."""
        path = self._path(digest)
        algorithm, _, expected = digest.partition(":")
        try:
            file = path.open("rb")
        except OSError:
            return None
        with suppress(OSError):
            if hashlib.file_digest(file, algorithm).hexdigest() == expected:
                with suppress(OSError):
                    os.utime(path)  # what was used last is removed last
                return _chunks_of(file)
        file.close()
        return None

    def keeping(self, chunks: Iterable[bytes], descriptor: Descriptor) -> Iterator[bytes]:
        """Passes `chunks` on, and keeps them if they all arrive and match the digest."""
        if descriptor.size > min(MAX_ENTRY_BYTES, self._limit):
            yield from chunks
            return
        draft = _Draft(self._directory / f"draft-{os.urandom(8).hex()}")
        try:
            for chunk in verified(chunks, descriptor):
                draft.write(chunk)
                yield chunk
            draft.move_to(self._path(descriptor.digest))
        finally:
            draft.discard()
        self._make_room(descriptor.size)

    def put(self, content: bytes, digest: str) -> None:
        for _ in self.keeping([content], Descriptor("", digest, len(content))):
            pass

    def _path(self, digest: str) -> Path:
        return self._directory / digest.replace(":", "-")

    def _make_room(self, added: int) -> None:
        """Drafts that a killed run left behind age out like entries."""
        with self._lock:
            self._room -= added
            if self._room >= 0:
                return
            entries = sorted(self._entries())
            self._room = self._limit - sum(size for _, size, _ in entries)
            if self._room >= 0:
                return
            for _, size, path in entries:
                # More than is needed, so that the next write does not list the directory again.
                if self._room >= self._limit // 10:
                    break
                with suppress(OSError):
                    os.unlink(path)
                self._room += size

    def _entries(self) -> Iterator[tuple[int, int, str]]:
        with suppress(OSError), os.scandir(self._directory) as listing:
            for entry in listing:
                with suppress(OSError):  # another run has removed it
                    status = entry.stat()
                    yield status.st_mtime_ns, status.st_size, entry.path


class _Draft:
    """An entry being written. After a failure, such as a full disk, it does nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: BinaryIO | None = None
        with suppress(OSError):
            # Private, since images may have needed a login.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = path.open("xb")

    def write(self, chunk: bytes) -> None:
        if self._file:
            try:
                self._file.write(chunk)
            except OSError:
                self.discard()

    def move_to(self, path: Path) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
                self._path.replace(path)

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
            with suppress(OSError):
                self._path.unlink()
            self._file = None


def _chunks_of(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, CHUNK_BYTES), b"")
