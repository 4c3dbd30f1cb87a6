"""Plain data to YAML, byte for byte as operator-sdk and opm write it.

Matching them keeps the diff empty when a project moves its committed files to olmtool.
"""

import functools
import io
import re
from typing import Any

import yaml
from yaml.cyaml import CEmitter  # type: ignore[attr-defined]

from olmtool.core.yaml.scalars import resolve_plain, scalar_text

_CLOCK = r"\d{1,2}:\d{1,2}:\d{1,2}(?:[.,]\d+)?"
# Other YAML readers would take these for a timestamp or a base-60 number.
_AMBIGUOUS = re.compile(
    rf"\d{{4}}-\d{{1,2}}-\d{{1,2}}(?:[Tt]{_CLOCK}(?:Z|[-+]\d\d:\d\d)| {_CLOCK})?"
    r"|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?|<<",
    re.ASCII,
)
_DIGITS = re.compile(r"[0-9]*")
_NO_TAG = (True, True)


def dump_yaml(value: Any, *, sort_keys: bool = True) -> str:
    """One document, with no leading `---`."""
    output = io.StringIO()
    emit = CEmitter(output, width=80, allow_unicode=True).emit
    mapping_start = yaml.MappingStartEvent(None, None, True, flow_style=False)
    sequence_start = yaml.SequenceStartEvent(None, None, True, flow_style=False)
    mapping_end, sequence_end = yaml.MappingEndEvent(), yaml.SequenceEndEvent()
    string_event = functools.cache(_string_event)

    def write(item: Any) -> None:
        if isinstance(item, str):
            emit(string_event(item))
        elif isinstance(item, dict):
            emit(mapping_start)
            for key in _natural_order(tuple(item)) if sort_keys else item:
                emit(string_event(key))
                write(item[key])
            emit(mapping_end)
        elif isinstance(item, list | tuple):
            emit(sequence_start)
            for child in item:
                write(child)
            emit(sequence_end)
        else:
            emit(yaml.ScalarEvent(None, None, _NO_TAG, scalar_text(item)))

    emit(yaml.StreamStartEvent())
    emit(yaml.DocumentStartEvent(explicit=False))
    write(value)
    emit(yaml.DocumentEndEvent(explicit=False))
    # Flushed by the document's end. Closing the stream would add `...` after a `|+` block.
    return output.getvalue()


def _string_event(text: str) -> yaml.ScalarEvent:
    if "\n" in text:
        style = "|"
    elif resolve_plain(text) is not text or _AMBIGUOUS.fullmatch(text):
        style = '"'
    else:
        style = None
    return yaml.ScalarEvent(None, None, _NO_TAG, text, style=style)


@functools.lru_cache(maxsize=4096)
def _natural_order(keys: tuple[str, ...]) -> list[str]:
    if all(map(str.isalpha, keys)):
        return sorted(keys)
    return sorted(keys, key=functools.cmp_to_key(_compare_keys))


def _compare_keys(left: str, right: str) -> int:
    """Non-letters before letters, and runs of digits by their value: `_x` < `B` < `a2` < `a10`."""
    for index, (a, b) in enumerate(zip(left, right, strict=False)):
        if a == b:
            continue
        if a.isalpha() and b.isalpha():
            return -1 if a < b else 1
        if a.isalpha() or b.isalpha():
            return 1 if a.isalpha() else -1
        shared = left[:index]
        inside_number = "0" in (a, b) and shared[len(shared.rstrip("0123456789")) :].strip("0")
        prefix = "1" if inside_number else ""
        return -1 if _digit_rank(left, index, prefix) < _digit_rank(right, index, prefix) else 1
    return len(left) - len(right)


def _digit_rank(key: str, index: int, prefix: str) -> tuple[int, str, int, str]:
    run = _DIGITS.findall(key, index)[0]
    number = (prefix + run).lstrip("0")
    return len(number), number, len(run), key[index]
