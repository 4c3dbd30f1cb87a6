"""Container image references: `[host[:port]/]path[:tag][@digest]`."""

import re
from functools import lru_cache
from typing import NamedTuple

_HOST_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_HOST = re.compile(rf"(?:{_HOST_LABEL}(?:\.{_HOST_LABEL})*|\[[0-9A-Fa-f:]+\])(?::[0-9]+)?")
_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_PATH = re.compile(rf"{_COMPONENT}(?:/{_COMPONENT})*")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}")
_IMAGE_ID = re.compile(r"[0-9a-f]{64}")


class ImageReference(NamedTuple):
    """The parts as they were written; one that was left out is empty."""

    host: str
    path: str
    tag: str
    digest: str

    @property
    def repository(self) -> str:
        return f"{self.host}/{self.path}" if self.host else self.path

    def __str__(self) -> str:
        tag = f":{self.tag}" if self.tag else ""
        return self.repository + tag + (f"@{self.digest}" if self.digest else "")


@lru_cache(maxsize=4096)
def parse_image_reference(text: str) -> ImageReference | None:
    name, at, digest = text.partition("@")
    repository, colon, tag = name.rpartition(":")
    if not colon or "/" in tag:
        repository, colon, tag = name, "", ""
    host, slash, path = repository.partition("/")
    if not (slash and (host == "localhost" or re.search(r"[.:A-Z]", host))):
        host, path = "", repository
    valid = (
        len(repository) <= 255
        and (not host or _HOST.fullmatch(host))
        and _PATH.fullmatch(path)
        and (not colon or _TAG.fullmatch(tag))
        and (not at or _DIGEST.fullmatch(digest))
        and not _IMAGE_ID.fullmatch(text)
    )
    return ImageReference(host, path, tag, digest) if valid else None
