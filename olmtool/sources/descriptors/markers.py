"""The `// +operator-sdk:csv:customresourcedefinitions` comments on Go types and fields."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from olmtool.core.errors import InputError, closest
from olmtool.core.location import Location

_NAME = "+operator-sdk:csv:customresourcedefinitions"
_TYPE_ARGUMENTS = ("displayName", "order", "resources")
_FIELD_ARGUMENTS = ("type", "displayName", "order", "xDescriptors")
_QUOTED = r'"(?:\\.|[^"\\])*"|`[^`]*`'
_TOKEN = re.compile(rf'{_QUOTED}|["`].*|[{{}},;=]|[^{{}},;="`\s][^{{}},;="`]*', re.DOTALL)
_ESCAPE = rb'\\(?:([abfnrtv\\"]|[0-3][0-7]{2}|x[0-9A-Fa-f]{2})|(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}))?'
_EXAMPLE = f'write it as in {_NAME}:type=spec,displayName="Size",xDescriptors={{"urn:a","urn:b"}}'


class Comment(NamedTuple):
    """One line of a comment, without its slashes."""

    text: str
    location: Location


class Marker(NamedTuple):
    section: str = ""
    display_name: str = ""
    order: int | None = None
    x_descriptors: tuple[str, ...] = ()
    resources: tuple[tuple[str, ...], ...] = ()
    """Each is a kind, a version and perhaps a name."""


def type_markers(comments: Iterable[Comment]) -> list[Marker]:
    return _markers(comments, _TYPE_ARGUMENTS)


def field_markers(comments: Iterable[Comment]) -> list[Marker]:
    return _markers(comments, _FIELD_ARGUMENTS)


def setting(comments: Iterable[Comment], pattern: str) -> str:
    """The word that follows `pattern` in another tool's marker, such as `+groupName=`."""
    found = (re.match(rf'\s*\+{pattern}=\s*["`]?([\w.-]+)', line.text) for line in comments)
    return next((match[1] for match in found if match), "")


def _markers(comments: Iterable[Comment], known: tuple[str, ...]) -> list[Marker]:
    markers = []
    for comment in comments:
        text = comment.text.strip()
        if text != _NAME and not text.startswith(f"{_NAME}:"):
            continue
        try:
            markers.append(_marker(_arguments(text[len(_NAME) + 1 :], known)))
        except ValueError as error:
            advice = _EXAMPLE
            if known is _TYPE_ARGUMENTS:
                advice = f'write it as in {_NAME}:displayName="App",resources={{{{Pod,v1,app}}}}'
            raise InputError(f"cannot read the marker: {error}", advice, comment.location) from None
    return markers


def _arguments(text: str, known: tuple[str, ...]) -> dict[str, Any]:
    tokens = [token.strip() for token in reversed(_TOKEN.findall(text))]
    arguments = {}
    while tokens:
        name = tokens.pop()
        if name not in known:
            hint = f"did you mean {near}?" if (near := closest(name, known)) else ", ".join(known)
            raise ValueError(f"{name!r} is not one of its arguments here ({hint})")
        if not _take(tokens, "="):
            raise ValueError(f"{name} has no value")
        arguments[name] = _value(tokens)
        if tokens and not _take(tokens, ","):
            raise ValueError(f"expected a comma before {tokens[-1]!r}")
    return arguments


def _take(tokens: list[str], expected: str) -> bool:
    return bool(tokens and tokens[-1] == expected and tokens.pop())


def _value(tokens: list[str], depth: int = 0) -> Any:
    """A string, or a list written as `{a,b}` or `a;b`."""
    if depth > 2:
        raise ValueError("the braces are nested too deeply")
    items = []
    if _take(tokens, "{"):
        while not _take(tokens, "}"):
            if not tokens:
                raise ValueError("a `{` is not closed")
            items.append(_value(tokens, depth + 1))
            if not _take(tokens, ",") and tokens and tokens[-1] != "}":
                raise ValueError(f"expected a comma or `}}` before {tokens[-1]!r}")
        return items
    items.append(_string(tokens))
    while _take(tokens, ";"):
        items.append(_string(tokens))
    return items if len(items) > 1 else items[0]


def _string(tokens: list[str]) -> str:
    if not tokens or tokens[-1] in (",", "}"):
        return ""
    token = tokens.pop()
    if token[0] in '"`' and not re.fullmatch(_QUOTED, token):
        raise ValueError("a quote is not closed")
    if token in ("{", ";", "="):
        raise ValueError(f"expected a value before {token!r}")
    if token[0] != '"':
        return token.strip("`")
    try:
        return re.sub(_ESCAPE, _unescaped, token[1:-1].encode()).decode()
    except ValueError:
        raise ValueError(f"{token} has a broken escape") from None


def _unescaped(escape: re.Match[bytes]) -> bytes:
    """In Go, `\\u` names a character, but `\\x` and an octal number name one byte of its UTF-8.

    An escape that Go lacks comes as a lone backslash, which does not decode.
    """
    return escape[0].decode("unicode_escape").encode("latin-1" if escape[1] else "utf-8")


def _marker(arguments: dict[str, Any]) -> Marker:
    section, order = arguments.get("type", ""), arguments.get("order")
    if section not in ("", "spec", "status"):
        raise ValueError(f"type is {section!r}, not spec or status")
    if order is not None and not re.fullmatch(r"-?[0-9]{1,18}", str(order)):
        raise ValueError(f"order is {order!r}, not a whole number")
    if not isinstance(name := arguments.get("displayName", ""), str):
        raise ValueError("displayName is a list: put it in quotes")
    resources = tuple(_strings(item) for item in _listed(arguments.get("resources", [])))
    if any(len(resource) not in (2, 3) for resource in resources):
        raise ValueError("each of the resources needs a kind, a version and at most a name")
    x_descriptors = _strings(arguments.get("xDescriptors", []))
    return Marker(section, name, None if order is None else int(order), x_descriptors, resources)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _strings(value: Any) -> tuple[str, ...]:
    if not all(isinstance(item, str) for item in _listed(value)):
        raise ValueError("the braces are nested too deeply")
    return tuple(item.strip() for item in _listed(value))
