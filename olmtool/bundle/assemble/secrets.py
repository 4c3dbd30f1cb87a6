"""Keeping the values of Secrets out of the source excerpts that messages show."""

import re
from collections.abc import Iterable, Iterator

from olmtool.core.document import Node
from olmtool.core.location import Location

# JSON and flow style put a whole Secret on one line, where escapes can disguise its values.
_INLINE_DATA = re.compile(r"""\b(?:data|stringData)["']?\s*:\s*\S""")


def without_secrets(location: Location | None, documents: Iterable[Node]) -> Location | None:
    """The location, less its excerpt if that could show a Secret's value."""
    if location is None or not (line := location.source_line):
        return location
    if _INLINE_DATA.search(line) or any(value in line for value in _secret_lines(documents)):
        return location._replace(source_line=None)
    return location


def _secret_lines(documents: Iterable[Node]) -> Iterator[str]:
    for document in documents:
        yield from _secret_lines(document["items"])
        # A document that has lost its kind may be a Secret too.
        if document["kind"].text in ("Secret", ""):
            for field in ("data", "stringData"):
                for _, value in document[field].entries():
                    yield from filter(None, map(str.strip, value.text.splitlines()))
