"""Where each value of a document is written.

Reading keeps no positions. They come from a second pass, over only the documents that
something is reported in.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import yaml

from olmtool.core.yaml.reader import KeyPath, events, scalar_value
from olmtool.core.yaml.scalars import scalar_text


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
    children: dict[str | int, "Position"]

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
        return next((v for k, v in self.children.items() if str(k).lower() == wanted), None)


def yaml_positions(text: str, count: int | None = None) -> list[Position]:
    """A tree of positions for the first documents of a YAML text that is known to parse."""
    stream = events(text)
    starts = (event for event in stream if type(event) is yaml.DocumentStartEvent)
    return [_read(next(stream), stream, None) for _ in islice(starts, count)]


def _span(event: Any) -> Span:
    start, end = event.start_mark, event.end_mark
    width = end.column - start.column if end.line == start.line else 1
    return Span(start.line, start.column, max(width, 1))


def _read(event: Any, stream: Iterator[Any], key_span: Span | None) -> Position:
    children: dict[str | int, Position] = {}
    kind = type(event)
    if kind is yaml.MappingStartEvent:
        while type(key := next(stream)) is not yaml.MappingEndEvent:
            name = scalar_text(scalar_value(key)) if type(key) is yaml.ScalarEvent else key.anchor
            children[name] = _read(next(stream), stream, _span(key))
    elif kind is yaml.SequenceStartEvent:
        while type(item := next(stream)) is not yaml.SequenceEndEvent:
            children[len(children)] = _read(item, stream, None)
    return Position(_span(event), key_span, getattr(event, "value", None), children)


_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]\n]|[^\s,:{}\[\]"]+')


def json_positions(text: str, offset: int) -> Position:
    """The positions of the JSON value at `offset`. libyaml refuses some valid JSON."""
    import json

    def tokens() -> Iterator[tuple[str, Span]]:
        line, line_start = text.count("\n", 0, offset), text.rfind("\n", 0, offset) + 1
        for match in _JSON_TOKEN.finditer(text, offset):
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
