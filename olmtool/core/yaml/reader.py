"""Bytes to plain JSON data: dicts with string keys, lists and scalars."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from olmtool.core.limits import MAX_ALIASED_VALUES, MAX_NESTING
from olmtool.core.yaml.scalars import Scalar, json_number, resolve_plain, scalar_text

KeyPath = tuple[str | int, ...]


class ParseError(Exception):
    """The content is not well formed. `line` and `column` count from 1."""

    def __init__(self, message: str, help: str, line: int, column: int) -> None:
        super().__init__(message)
        self.message = message
        self.help = help
        self.line = line
        self.column = column


class Parsed(NamedTuple):
    """The documents of one file."""

    values: list[Any]
    """One for each document; None for an empty one."""
    json_offsets: list[int] | None = None
    """For a JSON file, where in its text each document starts."""
    repeated_keys: tuple[tuple[int, KeyPath], ...] = ()
    """Each key that a YAML mapping gives again, with its document's index. The last one wins."""


def decode(content: bytes) -> str:
    """The text of a file in the Unicode encoding that it announces, without a byte order mark."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line_start = content.rfind(b"\n", 0, error.start) + 1
        raise ParseError(
            f"the file is not valid {error.encoding.upper()} text ({error.reason})",
            "save the file as UTF-8",
            content.count(b"\n", 0, error.start) + 1,
            error.start - line_start + 1,
        ) from None


def parse(text: str) -> Parsed:
    """Read a stream of YAML documents or of JSON objects."""
    if not _STARTS_LIKE_JSON.match(text):
        return _parse_yaml(text)
    try:
        return _parse_json(text)
    except ParseError as json_error:
        # A YAML flow mapping starts with a brace too.
        try:
            return _parse_yaml(text)
        except ParseError:
            raise json_error from None


_STARTS_LIKE_JSON = re.compile(r"\s*\{")
_NOT_SPACE = re.compile(r"\S")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"values are nested more than {MAX_NESTING} levels deep"


def _finite_number(text: str) -> int | float:
    if not math.isfinite(float(text)):
        raise ValueError(f"{text[:20]} is not a number that JSON can hold")
    return json_number(text)


def _parse_json(text: str) -> Parsed:
    decoder = json.JSONDecoder(parse_float=_finite_number, parse_constant=_finite_number)
    values, offsets, end = [], [], 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            if _nested_too_deep(value):
                raise RecursionError
        except json.JSONDecodeError as error:
            raise _error_at(text, error.pos, f"not valid JSON: {error.msg}") from None
        except RecursionError:
            raise _error_at(text, start.start(), _TOO_DEEP, "flatten the data") from None
        except ValueError as error:
            raise _error_at(text, start.start(), f"not valid JSON: {error}") from None
        if text.find("\\ud", start.start(), end) >= 0 or text.find("\\uD", start.start(), end) >= 0:
            # Half a surrogate pair could never be written out again; Go replaces it too.
            value = json.loads(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
        values.append(value)
        offsets.append(start.start())
    return Parsed(values, offsets)


def _nested_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _error_at(
    text: str, offset: int, message: str, help: str = "correct the syntax here"
) -> ParseError:
    line_start = text.rfind("\n", 0, offset) + 1
    return ParseError(message, help, text.count("\n", 0, offset) + 1, offset - line_start + 1)


def events(text: str) -> Iterator[Any]:
    """libyaml's events. They come from a loop, not recursion, so no nesting can crash it."""
    return iter(CParser(text).get_event, None)


def _parse_yaml(text: str) -> Parsed:
    try:
        return _Builder().build(text)
    except yaml.MarkedYAMLError as error:
        raise _explain(error, text) from None
    except yaml.reader.ReaderError as error:
        offset = len(text.encode()[: error.position].decode(errors="ignore"))
        message = f"not valid YAML: {error.reason} (U+{error.character:04X})"
        raise _error_at(text, offset, message, "remove the character") from None


def _explain(error: yaml.MarkedYAMLError, text: str) -> ParseError:
    mark, opened = error.problem_mark, error.context_mark
    line, column = (mark.line, mark.column) if mark else (0, 0)
    message = f"not valid YAML: {error.problem}"
    if opened and opened.line != line:
        message += f" ({error.context} that starts on line {opened.line + 1})"
    source = "".join(text.split("\n", line + 1)[line : line + 1])
    if "nesting depth" in message:  # newer libyaml has a bound of its own
        message, advice = _TOO_DEEP, "flatten the data"
    elif "\t" in source[: column + 1]:
        advice = "indent with spaces; YAML does not allow tabs there"
    elif source.startswith(("<<<<<<<", "=======", ">>>>>>>")) or "\n<<<<<<< " in text:
        advice = "the file has merge conflict markers: resolve the conflict"
    elif "\xa0" in "".join(text.split("\n", line + 1)[max(line - 1, 0) : line + 1]):
        advice = "there is a no-break space (U+00A0) here or just above: type a plain space"
    elif "{{" in source:
        advice = "this looks like a template: render it first, or quote the value"
    else:
        advice = "check the indentation here, and quote any value that holds `: ` or ` #`"
    return ParseError(message, advice, line + 1, column + 1)


def _refuse(event: Any, message: str, help: str) -> ParseError:
    return ParseError(message, help, event.start_mark.line + 1, event.start_mark.column + 1)


_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_MERGE_TAG = "tag:yaml.org,2002:merge"
_MERGE = object()


def scalar_value(event: Any) -> Scalar:
    """What a scalar event stands for."""
    if event.implicit[0] if event.tag is None else event.tag in _TYPED_TAGS:
        return resolve_plain(event.value)
    text: str = event.value
    return text


class _Builder:
    """Turns events into values. This loop is most of olmtool's run time, so it is kept flat."""

    def __init__(self) -> None:
        self._anchors: dict[str, Any] = {}
        self._aliased_values = 0

    def build(self, text: str) -> Parsed:
        scalar, alias = yaml.ScalarEvent, yaml.AliasEvent
        mapping_start, sequence_start = yaml.MappingStartEvent, yaml.SequenceStartEvent
        mapping_end, sequence_end = yaml.MappingEndEvent, yaml.SequenceEndEvent
        documents: list[Any] = []
        repeated: list[tuple[int, KeyPath]] = []
        plain: dict[str, Any] = {}
        # For each open collection: its parent, its key there, and its start event.
        stack: list[tuple[Any, Any, Any]] = []
        merged: set[int] = set()
        parent: Any = documents
        key: Any = None
        value: Any
        for event in events(text):
            kind = type(event)
            if kind is scalar:
                value = event.value
                if event.tag is not None:
                    # yq spells the merge key with its tag.
                    merges = event.tag == _MERGE_TAG and key is None and type(parent) is dict
                    value = _MERGE if merges else self._finite_scalar(event)
                elif event.implicit[0]:
                    if value in plain:
                        value = plain[value]
                    elif value != "<<":
                        value = plain[event.value] = self._finite_scalar(event)
                    elif key is None and type(parent) is dict:
                        value = _MERGE
            elif kind is mapping_start or kind is sequence_start:
                if len(stack) >= MAX_NESTING:
                    raise _refuse(event, _TOO_DEEP, "flatten the data")
                stack.append((parent, key, event))
                parent, key = {} if kind is mapping_start else [], None
                continue
            elif kind is mapping_end or kind is sequence_end:
                value = parent
                parent, key, event = stack.pop()
            elif kind is alias:
                value = self._expand(event, len(stack))
            else:
                continue

            if event.anchor is not None and kind is not alias:
                self._anchors[event.anchor] = "<<" if value is _MERGE else value
            if type(parent) is list:
                parent.append(value)
            elif key is None:
                key = value if type(value) is str or value is _MERGE else _key_text(event, value)
            else:
                if key is _MERGE:
                    _merge(event, parent, value)
                    merged.add(id(parent))
                else:
                    if key in parent and id(parent) not in merged:
                        repeated.append((len(documents), (*_path_of(stack), key)))
                    parent[key] = value
                key = None
        return Parsed(documents, None, tuple(repeated))

    @staticmethod
    def _finite_scalar(event: Any) -> Scalar:
        value = scalar_value(event)
        if type(value) is float and not math.isfinite(value):
            message = f"{event.value} is not a number that Kubernetes can hold"
            raise _refuse(event, message, "put it in quotes, or use a finite number")
        return value

    def _expand(self, event: Any, depth: int) -> Any:
        """A copy of the anchored value, so that a later edit changes one place only."""
        if event.anchor not in self._anchors:
            message = f"the alias *{event.anchor} refers to no finished anchor before it"
            raise _refuse(event, message, "define the anchor earlier, or quote the value")

        def copy(value: Any, depth: int) -> Any:
            self._aliased_values += 1
            if self._aliased_values > MAX_ALIASED_VALUES:
                message = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values"
                raise _refuse(event, message, "use fewer aliases of aliases")
            if depth > MAX_NESTING:
                raise _refuse(event, _TOO_DEEP, "flatten the data")
            if type(value) is dict:
                return {key: copy(child, depth + 1) for key, child in value.items()}
            if type(value) is list:
                return [copy(child, depth + 1) for child in value]
            return value

        return copy(self._anchors[event.anchor], depth)


def _key_text(event: Any, key: Any) -> str:
    if isinstance(key, dict | list):
        advice = "quote the value; if `{{ }}` marks a template, render it first"
        raise _refuse(event, "a mapping or a list is used as a key", advice)
    return scalar_text(key)


def _merge(event: Any, target: dict[str, Any], value: Any) -> None:
    for source in reversed(value) if type(value) is list else [value]:
        if type(source) is not dict:
            raise _refuse(event, "`<<` can only merge mappings", "point it at a mapping")
        target.update(source)


def _path_of(stack: list[tuple[Any, Any, Any]]) -> KeyPath:
    return tuple(len(parent) if type(parent) is list else key for parent, key, _ in stack[1:])
