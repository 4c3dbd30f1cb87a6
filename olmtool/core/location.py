"""A place in a user's file."""

from typing import NamedTuple


class Location(NamedTuple):
    """Lines and columns count from 1. A file or directory as a whole has neither."""

    path: str
    line: int | None = None
    column: int | None = None
    width: int = 1
    """How many characters to underline."""
    source_line: str | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.path, self.line, self.column) if part)
