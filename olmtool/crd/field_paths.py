"""Finding a field's schema by the names that lead to it."""

from collections.abc import Iterable

from olmtool.crd.values import Schema, mapping


def schema_at(schema: Schema, names: Iterable[str]) -> Schema | None:
    """The schema of a field, through properties and map keys; None if there is no such field."""
    for name in names:
        properties, values = mapping(schema.get("properties")), schema.get("additionalProperties")
        if name in properties:
            schema = mapping(properties[name])
        elif not properties and values is not None:
            schema = mapping(values)
        else:
            return None
    return schema
