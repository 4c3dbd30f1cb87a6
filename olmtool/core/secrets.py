"""Keeping the values of Secrets out of the source excerpts that messages show."""

import bisect
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from olmtool.core.location import Location

if TYPE_CHECKING:
    from olmtool.core.document import Node

_KIND = r"""(?i)\bkind["']?\s*:\s*["']?(\w+)"""
_DATA = r"""\b(?:data|stringData)["']?\s*:"""
# JSON and flow style put a whole Secret on one line, where escapes can disguise its values.
_INLINE_DATA = rf"{_DATA}\s*\S"
# These describe Secrets, in schemas and examples, without holding one.
_DESCRIBING_KINDS = {"ClusterServiceVersion", "CustomResourceDefinition"}


class SecretLines:
    """The lines of each document that may hold a Secret's values.

    It goes by the text alone, since the file may be one that does not parse. A catalog runs to
    megabytes, so only the documents that are asked about are searched.
    """

    def __init__(self, text: str) -> None:
        has_any = "Secret" in text or "stringData" in text or "\ndata:" in text
        self._documents = text.split("\n---") if has_any else []
        self._last_lines = list(accumulate(each.count("\n") + 1 for each in self._documents))
        self._verdicts: dict[int, bool] = {}

    def __contains__(self, line: int) -> bool:
        index = bisect.bisect_left(self._last_lines, line)
        if index < len(self._documents) and index not in self._verdicts:
            self._verdicts[index] = _may_hold_secret(self._documents[index])
        return self._verdicts.get(index, False)


def _may_hold_secret(document: str) -> bool:
    kinds = (match[1] for match in re.finditer(_KIND, document))
    first = next(kinds, None)
    if first in _DESCRIBING_KINDS:
        return False
    # A document that has lost its kind may be a Secret too.
    is_secret = first in (None, "Secret") or "Secret" in kinds
    return is_secret and re.search(_DATA, document) is not None


def without_secrets(location: Location | None, documents: Iterable["Node"]) -> Location | None:
    """The location, less its excerpt if that could show a value of one of these Secrets."""
    if location is None or not (line := location.source_line):
        return location
    if re.search(_INLINE_DATA, line) or any(value in line for value in _secret_lines(documents)):
        return location._replace(source_line=None)
    return location


def _secret_lines(documents: Iterable["Node"]) -> Iterator[str]:
    for document in documents:
        yield from _secret_lines(document["items"])
        # A document that has lost its kind may be a Secret too.
        if document["kind"].text in ("Secret", ""):
            for field in ("data", "stringData"):
                for _, value in document[field].entries():
                    yield from filter(None, map(str.strip, value.text.splitlines()))
