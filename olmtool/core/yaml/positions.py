"""Where each value of a document is written.

Reading keeps no positions. They come from a second pass, over only what something is
reported in.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from olmtool.core.yaml.reader import KeyPath


class Span(NamedTuple):
    """The start of a token, counted from 0, and its length on that line."""

    line: int
    column: int
    width: int


class Position(NamedTuple):
    span: Span
    key_span: Span | None
    literal: str | None
    """A scalar as it was typed, less quotes: `4.10` where the value is 4.1."""
    children: Mapping[str | int, "Position"]

    def find(self, path: KeyPath) -> tuple["Position", bool]:
        """The position at `path` and True, or that of its nearest ancestor and False."""
        position = self
        for step in path:
            child = position.children.get(step) or position._child_in_any_case(step)
            if child is None:
                return position, False
            position = child
        return position, True

    def _child_in_any_case(self, step: str | int) -> "Position | None":
        wanted = str(step).lower()
        return next((self.children[k] for k in self.children if str(k).lower() == wanted), None)


_JSON_TOKEN = r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]\n]|[^\s,:{}\[\]"]+'


def json_positions(text: str, offset: int) -> Position:
    """The positions of the JSON value at `offset`. libyaml refuses some valid JSON."""

    def tokens() -> Iterator[tuple[str, Span]]:
        line, line_start = text.count("\n", 0, offset), text.rfind("\n", 0, offset) + 1
        for match in re.compile(_JSON_TOKEN).finditer(text, offset):
            if match[0] == "\n":
                line, line_start = line + 1, match.end()
            else:
                yield match[0], Span(line, match.start() - line_start, len(match[0]))

    def read(token: str, span: Span, key_span: Span | None) -> Position:
        children: dict[str | int, Position] = {}
        if token not in ("{", "["):
            return Position(span, key_span, token.strip('"'), children)
        for inner, inner_span in stream:
            if inner in ("}", "]"):
                break
            if token == "{":
                children[json.loads(inner)] = read(*next(stream), inner_span)
            else:
                children[len(children)] = read(inner, inner_span, None)
        return Position(span, key_span, None, children)

    stream = tokens()
    return read(*next(stream), None)
