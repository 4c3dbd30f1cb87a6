"""Semantic versions, read and ordered as OLM does it."""

import functools
import re
from dataclasses import dataclass, field

import semver

_IDENTIFIER = r"(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_RELEASE = re.compile(rf"{_IDENTIFIER}(?:\.{_IDENTIFIER})*")
_MAX_RELEASE_LENGTH = 20

IdentifiersKey = tuple[tuple[int, int, str], ...]


@dataclass(frozen=True, order=True, slots=True)
class Version:
    """Compared and hashed by precedence, so `1.0.0+1 == 1.0.0+2`. `text` tells them apart."""

    major: int
    minor: int
    patch: int
    _prerelease_rank: tuple[bool, IdentifiersKey] = field(repr=False)
    prerelease: str = field(compare=False)
    build: str = field(compare=False)
    text: str = field(compare=False)

    def __str__(self) -> str:
        return self.text


@functools.lru_cache(maxsize=16384)
def parse_version(text: str) -> Version | None:
    """Strict SemVer 2.0.0: no `v`, no leading zeros, no spaces, numbers that fit 64 bits."""
    if not text.isascii() or text != text.strip():
        return None
    try:
        major, minor, patch, prerelease, build = semver.Version.parse(text).to_tuple()
        rank = identifiers_key(prerelease or "")
    except ValueError:
        return None
    if max(major, minor, patch, *(number for _, number, _ in rank)) >= 2**64:
        return None
    return Version(major, minor, patch, (not rank, rank), prerelease or "", build or "", text)


def parse_tolerant_version(text: str) -> Version | None:
    """Also takes spaces around it, a `v`, leading zeros, and `1` or `1.2` for short."""
    parts = text.strip().removeprefix("v").split(".", 2)
    if len(parts) < 3 and any(mark in parts[-1] for mark in "+-"):
        return None
    parts = [re.sub(r"^0+(?=[0-9])", "", part) for part in parts]
    return parse_version(".".join([*parts, "0", "0"][:3]))


def is_release(text: str) -> bool:
    """Whether the text can be the `release` that orders rebuilds of one version."""
    return len(text) <= _MAX_RELEASE_LENGTH and _RELEASE.fullmatch(text) is not None


def identifiers_key(text: str) -> IdentifiersKey:
    """The sort key of a pre-release or a release. The empty one sorts first."""
    parts = text.split(".") if text else []
    return tuple((0, int(part), "") if part.isdigit() else (1, 0, part) for part in parts)
