"""Version ranges, as OLM reads `olm.skipRange` and `versionRange`.

No Python library has this grammar. Its accidents are reproduced too, because a cluster
follows them; each one that a range runs into is listed in `Range.surprises`.
"""

import functools
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from olmtool.core.versions import Version, parse_version

_COMPARISONS: dict[str, Callable[[Version, Version], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SYNONYMS = {"": "=", "==": "=", "!": "!="}
# A space ends a piece, unless the last character before the spaces belongs to an operator.
_PIECE = re.compile(r"(?:[<>=] *|[^ ])+")
_OPERATOR_AND_VERSION = re.compile(r"([^0-9]*)([0-9].*)", re.DOTALL)


class RangeError(ValueError):
    """The text is no range. The message says which part is wrong."""


class Term(NamedTuple):
    operator: str
    """One of `=`, `!=`, `<`, `<=`, `>`, `>=`."""
    version: Version

    def holds_for(self, version: Version) -> bool:
        return _COMPARISONS[self.operator](version, self.version)

    def __str__(self) -> str:
        return f"{self.operator}{self.version}"


class Range(NamedTuple):
    alternatives: tuple[tuple[Term, ...], ...]
    """A version is in the range if all the terms of some alternative hold."""
    surprises: tuple[str, ...] = ()
    """Ways in which OLM reads the text differently from what it appears to say."""

    def contains(self, version: Version) -> bool:
        return any(all(term.holds_for(version) for term in terms) for terms in self.alternatives)

    def __str__(self) -> str:
        return " || ".join(" ".join(map(str, terms)) for terms in self.alternatives)


@functools.lru_cache(maxsize=16384)
def parse_range(text: str) -> Range:
    """Raises `RangeError` for whatever OLM cannot parse, or crashes on."""
    alternatives: list[list[Term]] = [[]]
    surprises: list[str] = []
    for piece in _PIECE.findall(text):
        if len(piece.encode(errors="replace")) == 1:
            surprises.append(f"the lone `{piece}` is ignored")
        elif piece == "||":
            alternatives.append([])
        else:
            alternatives[-1] += _terms(piece.replace(" ", ""), surprises)
    if not all(alternatives):
        empty = len(alternatives) == 1
        raise RangeError("it has no comparison" if empty else "one side of `||` is empty")
    return Range(tuple(map(tuple, alternatives)), tuple(surprises))


def drops_a_word(text: str) -> bool:
    """Whether OLM ignores a part of the range, which is worse than its other surprises."""
    return any(len(word) == 1 and word not in "<>=" for word in text.split())


def _terms(piece: str, surprises: list[str]) -> list[Term]:
    parts = _OPERATOR_AND_VERSION.fullmatch(piece)
    if parts is None:
        raise RangeError(f"`{piece}` has no version")
    written, version = parts[1].strip(), parts[2]
    comparison = _SYNONYMS.get(written, written)
    if "x" in piece:
        return _wildcard_terms(piece, comparison, version, surprises)
    if comparison.endswith("v"):
        raise RangeError(f"the version in `{piece}` must not start with `v`")
    if comparison not in _COMPARISONS:
        raise RangeError(f"`{written}` is not one of the operators <, <=, >, >=, = and !=")
    return [Term(comparison, _bound(version, piece))]


def _bound(version: str, piece: str) -> Version:
    if parsed := parse_version(version):
        return parsed
    raise RangeError(
        f"`{piece}` needs one full version such as 1.2.0, and only a space before the next term"
    )


def _wildcard_terms(piece: str, comparison: str, version: str, surprises: list[str]) -> list[Term]:
    lowest = version.replace(".x.x", ".x", 1).replace(".x", ".0", 1)
    low = _bound(f"{lowest}.0" if lowest.count(".") == 1 else lowest, piece)
    if comparison in (">=", "<"):
        return [Term(comparison, low)]
    if comparison not in _COMPARISONS:
        surprises.append(f"`{piece}` means exactly {low}")
        return [Term("=", low)]
    dots = version.count(".") if version.endswith(".x") else 0
    if dots not in (1, 2):
        raise RangeError(f"the `x` in `{piece}` is taken for a wildcard, which cannot stand there")
    major, minor, rest = low.text.split(".", 2)
    following = f"{low.major + 1}.{minor}" if dots == 1 else f"{major}.{low.minor + 1}"
    high = _bound(f"{following}.{rest}", piece)
    terms = {
        ">": [Term(">=", high)],
        "<=": [Term("<", high)],
        "=": [Term(">=", low), Term("<", high)],
        "!=": [Term("<", low), Term(">=", high)],
    }[comparison]
    if comparison == "!=":
        surprises.append(f"`{piece}` matches nothing")
    elif version.endswith(".x.x"):
        surprises.append(f"`{piece}` means `{' '.join(map(str, terms))}`")
    return terms
