"""The `metadata` that every Kubernetes object has: its shape, and what the API server demands."""

import re
from collections.abc import Iterator

from olmtool.core.document import Node
from olmtool.core.names import is_label_value, is_qualified_name
from olmtool.core.rule import Fault
from olmtool.core.shape import (
    ANY,
    BOOLEAN,
    INT64,
    STRING_MAP,
    STRINGS,
    ListOf,
    Scalar,
    Struct,
    strings,
)

MAX_ANNOTATION_BYTES = 256 * 1024

_RFC3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)")
TIME = Scalar("a time such as 2024-05-01T12:00:00Z", str, accepts=_RFC3339.fullmatch)

_OWNER_KEYS = "apiVersion kind name uid"
_OWNER = Struct({**strings(_OWNER_KEYS), "controller": BOOLEAN, "blockOwnerDeletion": BOOLEAN})

OBJECT_META = Struct(
    {
        **strings("name generateName namespace selfLink uid resourceVersion"),
        "generation": INT64,
        "creationTimestamp": TIME,
        "deletionTimestamp": TIME,
        "deletionGracePeriodSeconds": INT64,
        "labels": STRING_MAP,
        "annotations": STRING_MAP,
        "ownerReferences": ListOf(_OWNER),
        "finalizers": STRINGS,
        "managedFields": ListOf(ANY),
    }
)

_VALUE_SYNTAX = "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end"
_KEY_SYNTAX = f"use an optional prefix such as `example.com/`, then {_VALUE_SYNTAX}"


def metadata_faults(metadata: Node) -> Iterator[Fault]:
    """What the API server refuses in any kind's metadata, the name and wrong types aside."""
    for key, value in metadata["labels"].entries():
        if not is_qualified_name(key):
            yield Fault(f"`{key}` is not a valid label key", value.key, _KEY_SYNTAX)
        if isinstance(value.value, str) and not is_label_value(value.text):
            message = f"the label `{key}` has the invalid value `{value.text}`"
            yield Fault(message, value, f"use {_VALUE_SYNTAX}, or make it an annotation")
    yield from _annotation_faults(metadata["annotations"])
    for finalizer in metadata["finalizers"]:
        if isinstance(finalizer.value, str) and not is_qualified_name(finalizer.text):
            yield Fault(f"`{finalizer.text}` is not a valid finalizer", finalizer, _KEY_SYNTAX)
    generation = metadata["generation"]
    if isinstance(generation.value, int) and generation.value < 0:
        yield Fault("`generation` is negative", generation, "remove it: the cluster sets it")
    for owner in metadata["ownerReferences"]:
        lacking = [key for key in _OWNER_KEYS.split() if not owner[key]]
        if lacking and isinstance(owner.value, dict | None):
            message = f"an owner reference lacks {', '.join(lacking)}"
            yield Fault(message, owner, "remove it: OLM sets the owners of what it installs")


def _annotation_faults(annotations: Node) -> Iterator[Fault]:
    size = 0
    for key, value in annotations.entries():
        size += len(f"{key}{value.text}".encode())
        if not is_qualified_name(key.lower()):
            yield Fault(f"`{key}` is not a valid annotation key", value.key, _KEY_SYNTAX)
    if size > MAX_ANNOTATION_BYTES:
        message = f"the annotations take {size:,} bytes; the limit is {MAX_ANNOTATION_BYTES:,}"
        yield Fault(message, annotations, "shorten or remove the longest annotations")
