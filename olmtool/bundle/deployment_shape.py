"""The types of a Deployment's `spec`, from Kubernetes' published OpenAPI definitions."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from olmtool.core.object_meta import OBJECT_META, TIME
from olmtool.core.shape import (
    BOOLEAN,
    INT32,
    INT64,
    NUMBER,
    STRING,
    Either,
    ListOf,
    MapOf,
    Scalar,
    Shape,
    Struct,
)

_QUANTITY = re.compile(
    r" *([-+]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE]i|[numkMGTPE])|([eE][-+]?\d+))? *", re.ASCII
)
QUANTITY = Either(
    Scalar("a quantity such as 500m or 128Mi", str, accepts=_QUANTITY.fullmatch), NUMBER
)
INT_OR_STRING = Either(INT32, STRING)

_BUILT_IN: dict[str, Shape] = {
    "boolean": BOOLEAN,
    "int32": INT32,
    "int64": INT64,
    "number": NUMBER,
    "string": STRING,
    "IntOrString": INT_OR_STRING,
    "ObjectMeta": OBJECT_META,
    "Quantity": QUANTITY,
    "Time": TIME,
}


def quantity_value(text: str) -> float | None:
    """In the base unit, so `500m` is 0.5. None if the text is no quantity."""
    parts = _QUANTITY.fullmatch(text)
    if parts is None:
        return None
    number, suffix, exponent = parts.groups("")
    if suffix.endswith("i"):
        return float(number) * 1024.0 ** ("KMGTPE".index(suffix[0]) + 1)
    return float(number + exponent) * 1000.0 ** ("num kMGTPE".index(suffix or " ") - 3)


@cache
def _definitions() -> dict[str, dict[str, Any]]:
    """scripts/derive_deployment_types.py writes the file, and explains its notation."""
    content = Path(__file__).with_name("deployment_types.json").read_bytes()
    return dict(json.loads(content)["types"])


@cache
def kubernetes_type(name: str) -> Struct:
    """`DeploymentSpec`, or a type inside it such as `Probe`. A later release may add fields."""
    return Struct({key: _shape(kind) for key, kind in _definitions()[name].items()}, partial=True)


def _shape(kind: Any) -> Shape:
    if isinstance(kind, list):
        return ListOf(_shape(kind[0]), keys=tuple(kind[1:]))
    if isinstance(kind, dict):
        return MapOf(_shape(kind["*"]))
    return _BUILT_IN.get(kind) or kubernetes_type(kind)


def field_paths(shape: Shape, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The keys that lead to each field of the shape, at every depth."""
    if isinstance(shape, ListOf):
        yield from field_paths(shape.item, path)
    elif isinstance(shape, Struct):
        for key, field in shape.fields.items():
            yield (*path, key)
            yield from field_paths(field, (*path, key))
