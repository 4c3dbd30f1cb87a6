"""JSON as Go writes it, so that a catalog's bytes do not change with the tool that wrote it."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum, auto
from typing import Any, TypeAlias


class Leaf(Enum):
    ANY = auto()
    """Any value. An optional one is left out only if its key is."""
    MAP = auto()
    """Strings by keys that the author chooses."""


Layout: TypeAlias = "Mapping[str, Layout] | list[Layout] | Leaf | str | int | None"
"""A struct's fields in order, a list of one item's layout, a leaf, or a scalar's zero value.

None is a string that stays null when it is unset.
A field whose name ends in `?` is left out when it is empty.
"""

_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_STRING_OR_NUMBER = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?[0-9][0-9.e+-]*)')


def laid_out(value: Any, layout: Layout, *, keep_unknown: bool = False) -> Any:
    """The value after a trip through a Go type. One of another type comes back as it is."""
    if isinstance(layout, dict) and isinstance(value, dict | None):
        return _struct(value or {}, layout, keep_unknown)
    if isinstance(layout, list) and isinstance(value, list | tuple):
        return [laid_out(item, layout[0], keep_unknown=keep_unknown) for item in value]
    if layout is Leaf.MAP and isinstance(value, dict):
        return {key: "" if item is None else item for key, item in sorted(value.items())}
    return layout if value is None and isinstance(layout, str | int) else value


def _struct(value: dict[str, Any], layout: Mapping[str, Layout], keep: bool) -> dict[str, Any]:
    spellings = {key.lower(): key for key in sorted(value)}
    result, used = {}, set()
    for field, inner in layout.items():
        name = field.removesuffix("?")
        key = spellings.get(name.lower(), name)
        used.add(key)
        item = value.get(key)
        if inner is Leaf.ANY:
            is_set = key in value
        else:
            is_set = item is not None if isinstance(inner, dict) else bool(item)
        if is_set or name == field:
            result[name] = laid_out(item, inner, keep_unknown=keep)
    if keep:
        result.update((key, item) for key, item in value.items() if key not in used)
    return result


def with_sorted_keys(value: Any) -> Any:
    """The value after a trip through Go's untyped maps."""
    if isinstance(value, dict):
        return {key: with_sorted_keys(value[key]) for key in sorted(value)}
    return list(map(with_sorted_keys, value)) if isinstance(value, list) else value


def indented_json(value: Any) -> str:
    return _as_go_spells_it(json.dumps(value, indent=4, ensure_ascii=False))


def compact_json(value: Any, *, sort_keys: bool = True, escape_html: bool = True) -> str:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, sort_keys=sort_keys)
    return _escaped(_as_go_spells_it(text), "<>&" if escape_html else "")


def _escaped(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def _as_go_spells_it(text: str) -> str:
    # Only a tiny or a huge number is spelt differently. A regex would take far longer to tell.
    zeros = text.encode(errors="replace").translate(_DIGITS_AS_ZEROS)
    if b"0e-0" in zeros or b"0" * 19 in zeros:
        text = _STRING_OR_NUMBER.sub(
            lambda found: _number(found[1]) if found[1] else found[0], text
        )
    return _escaped(text, "\u2028\u2029")


def _number(text: str) -> str:
    """Go holds an integer beyond 64 bits as a float, and starts to use exponents further out."""
    if text.lstrip("-").isdigit() and -(2**63) <= int(text) < 2**63:
        return text
    number = float(text)
    if 1e-6 <= abs(number) < 1e21:
        return format(Decimal(repr(number)), "f")
    return repr(number).replace("e-0", "e-")
