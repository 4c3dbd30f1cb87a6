"""Seeded custom resources in the shape of a schema, and faults to plant in them."""

import copy
import math
import random

from olmtool.crd.patterns import matches
from olmtool.crd.values import EMBEDDED, INT_OR_STRING, PRESERVE_UNKNOWN, child_schema

FORMAT_SAMPLES = {
    "bsonobjectid": "507f1f77bcf86cd799439011",
    "byte": "dGVhcG90IQ==",
    "cidr": "10.1.0.0/16",
    "creditcard": "4111 1111 1111 1111",
    "date": "2024-02-29",
    "date-time": "2024-02-29T12:30:00Z",
    "duration": "1h30m",
    "email": "tea@example.com",
    "hexcolor": "#a0B1c2",
    "hostname": "tea-pot.example.com",
    "ipv4": "192.0.2.10",
    "ipv6": "2001:db8::1",
    "isbn": "978-0321751041",
    "isbn10": "0321751043",
    "isbn13": "978-0321751041",
    "mac": "00:00:5e:00:53:01",
    "rgbcolor": "rgb(10, 200,255)",
    "ssn": "123-45-6789",
    "uri": "https://user@example.com:8443/a%20b?c=d",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
    "uuid3": "123e4567-e89b-32d3-a456-426614174000",
    "uuid4": "123e4567-e89b-42d3-a456-426614174000",
    "uuid5": "123e4567-e89b-52d3-a456-426614174000",
}
_TEXTS = ["a", "tea", "Tea", "pot-1", "1", "10s", "1Gi", "50%", "v1.2.3", "/a", "é", "a b", ""]
_TEXTS += ["example.com", "example.com/tea", "https://example.com", "10.0.0.1"]
_STRAYS = [
    None,
    True,
    0,
    -1,
    1.5,
    2**31,
    10**19,
    "",
    "! !",
    "a\n",
    [],
    [1],
    {},
    {"x": {"y": 1}},
]


class ResourceGenerator:
    """The same seed gives the same resources. Many are valid; CEL and `oneOf` are left to luck."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def resource(self, crd, version, faults=0):
        """For a `Crd` and the name of one of its versions."""
        schema = crd.version(version).schema.mapping
        body = self.value(schema)
        body = {k: v for k, v in body.items() if k not in ("apiVersion", "kind", "metadata")}
        for _ in range(faults):
            body = self.with_fault(schema, body)
        header = {"apiVersion": f"{crd.group}/{version}", "kind": crd.kind}
        return {**body, **header, "metadata": {"name": "sample"}}

    def value(self, schema, depth=0):
        pick, kind = self.random.choice, schema.get("type")
        if schema.get("enum"):
            return copy.deepcopy(pick(schema["enum"]))
        if schema.get(INT_OR_STRING):
            kind = pick(["integer", "string"])
        if kind == "string":
            return self._text(schema)
        if kind in ("integer", "number"):
            return self._number(schema, kind)
        if kind == "boolean":
            return pick([True, False])
        if kind == "array":
            count = min(
                max(schema.get("minItems", 0), pick([0, 1, 1, 2])), schema.get("maxItems", 9)
            )
            return [self.value(schema.get("items", {}), depth + 1) for _ in range(count)]
        return self._object(schema, depth)

    def _text(self, schema):
        if schema.get("format") in FORMAT_SAMPLES:
            return FORMAT_SAMPLES[schema["format"]]
        least, most = schema.get("minLength", 0), schema.get("maxLength", 999)
        texts = [text.ljust(least, "a")[:most] for text in _TEXTS]
        fitting = [text for text in texts if matches(schema.get("pattern", ""), text)]
        return self.random.choice(fitting or texts)

    def _number(self, schema, kind):
        low = schema.get("minimum", min(0, schema.get("maximum", 0)))
        high = schema.get("maximum", low + 9)
        number = self.random.choice([low, high, (low + high) / 2, min(low + 1, high)])
        return math.ceil(number) if kind == "integer" else number

    def _object(self, schema, depth):
        properties = schema.get("properties", {})
        count = min(len(properties), self.random.randint(1, 4) if depth < 6 else 0)
        chosen = [*schema.get("required", []), *self.random.sample(list(properties), count)]
        if depth == 0 and "spec" in properties:
            chosen.append("spec")
        if schema.get("additionalProperties") or schema.get(PRESERVE_UNKNOWN):
            chosen += self.random.sample(["k", "a.b/c"], self.random.randint(0, 2))
        value = {key: self.value(child_schema(schema, key) or {}, depth + 1) for key in chosen}
        if schema.get(EMBEDDED):
            value |= {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "inner"}}
        return value

    def with_fault(self, schema, value):
        """A copy of an object in which one part is likely to be refused, pruned or defaulted."""
        value = copy.deepcopy(value)
        places = list(_places(schema, value))
        if not places:
            return {**value, "stray": 1}
        parent, step, part_schema = self.random.choice(places)
        near = _near_misses(part_schema, parent[step])
        if self.random.random() < 0.15:
            del parent[step]
        else:
            choices = near if near and self.random.random() < 0.7 else _STRAYS
            parent[step] = copy.deepcopy(self.random.choice(choices))
        return value

    def with_typo(self, text):
        start = self.random.randint(0, len(text))
        end = start + self.random.choice([0, 0, 1, 1, 2, 99])
        return text[:start] + self.random.choice(["", *"0169afzTX-.:/ %@+=é"]) + text[end:]


def _places(schema, value):
    for step in list(value) if isinstance(value, dict) else range(len(value)):
        child = child_schema(schema, step) or {}
        yield value, step, child
        if isinstance(value[step], dict | list):
            yield from _places(child, value[step])


def _near_misses(schema, value):
    if isinstance(value, dict):
        return [{**value, "stray": {"x": 1}}, {**value, "stray": None}, {}]
    if isinstance(value, list):
        return [
            value + value[:1],
            [*value, None],
            [],
            value[:1] * (schema.get("maxItems", 0) % 99 + 1),
        ]
    if isinstance(value, str):
        too_long = value.ljust(schema.get("maxLength", 0) % 9999 + 1, "a")
        return [value[:-1], f"{value}!", value.upper(), too_long, None]
    limits = [schema[key] for key in ("minimum", "maximum") if key in schema]
    return [limit + step for limit in limits for step in (-1, 0, 0.5, 1)]
