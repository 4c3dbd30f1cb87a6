"""The CEL type of a schema. The library knows objects only as protobuf messages.

Only the fields that an expression names are declared, so the size of the schema does not matter.
"""

from typing import Any, NamedTuple

from olmtool.crd.cel.text import field_names
from olmtool.crd.values import EMBEDDED, INT_OR_STRING, Schema, mapping

DURATION = "google.protobuf.Duration"
TIMESTAMP = "google.protobuf.Timestamp"

_SCALARS = {"boolean": "bool", "integer": "int", "number": "double", "string": "string"}
_FORMATS = {"byte": "bytes", "duration": DURATION, "date": TIMESTAMP, "date-time": TIMESTAMP}
_STRING = {"type": "string"}
_NAMES = {"name": _STRING, "generateName": _STRING}
_PROTO_SCALARS = {"bool": "BOOL", "int": "INT64", "double": "DOUBLE"}
_PROTO_SCALARS |= {"string": "STRING", "bytes": "BYTES"}
_DYN_MESSAGE = "google.protobuf.Value"


class Declaration(NamedTuple):
    kind: str
    """`object`, `list`, `map`, `dyn`, or the name of a scalar type."""
    element: "Declaration | None" = None
    fields: tuple[tuple[str, "Declaration"], ...] = ()
    message: str = ""
    """The name of an object's type."""

    @property
    def signature(self) -> str:
        if self.element is None:
            return self.message or self.kind
        return f"{'list<' if self.kind == 'list' else 'map<string,'}{self.element.signature}>"

    @property
    def is_exact(self) -> bool:
        """A message cannot hold a collection of collections, whose items are then `dyn`."""
        if self.element:
            return self.element.is_exact
        return all(f.is_exact and not (f.element and f.element.element) for _, f in self.fields)


def scalar_kind(schema: Schema) -> str | None:
    declared = str(schema.get("type"))
    if schema.get(INT_OR_STRING) is True:
        return "dyn"
    if declared == "string":
        return _FORMATS.get(str(schema.get("format")), "string")
    return _SCALARS.get(declared)


def visible_properties(schema: Schema) -> dict[str, Any]:
    """A resource shows its type and name, and more metadata only if its schema lists all these."""
    properties = mapping(schema.get("properties"))
    if schema.get(EMBEDDED) is not True:
        return properties
    metadata = mapping(mapping(properties.get("metadata")).get("properties"))
    if {"apiVersion", "kind"} <= properties.keys() and _NAMES.keys() <= metadata.keys():
        return properties
    implied = {"type": "object", "properties": _NAMES}
    return {**properties, "apiVersion": _STRING, "kind": _STRING, "metadata": implied}


def declare(schema: Schema, words: frozenset[str], path: str = "self") -> Declaration | None:
    """None for a schema without a type, whose values CEL cannot see."""
    if kind := scalar_kind(schema):
        return Declaration(kind)
    declared = schema.get("type")
    inner = schema.get("items" if declared == "array" else "additionalProperties")
    if declared == "array" or (declared == "object" and type(inner) is dict):
        element = declare(mapping(inner), words, f"{path}_item")
        return element and Declaration("list" if declared == "array" else "map", element)
    if declared != "object":
        return None
    fields: list[tuple[str, Declaration]] = []
    for key, child in visible_properties(schema).items():
        named = [name for name in field_names(key) if name in words]
        if named and (field := declare(mapping(child), words, f"{path}_{named[0]}")):
            fields += [(name, field) for name in named]
    return Declaration("object", fields=tuple(fields), message=f"object_{path}")


def descriptor_pool(declaration: Declaration) -> Any:
    from google.protobuf import descriptor_pb2, duration_pb2, struct_pb2, timestamp_pb2
    from google.protobuf.descriptor_pool import DescriptorPool

    pool = DescriptorPool()
    file = descriptor_pb2.FileDescriptorProto(name="schema.proto")
    for known in (duration_pb2, struct_pb2, timestamp_pb2):
        pool.AddSerializedFile(known.DESCRIPTOR.serialized_pb)
        file.dependency.append(known.DESCRIPTOR.name)
    _add_messages(file, declaration)
    pool.AddSerializedFile(file.SerializeToString())
    return pool


def _add_messages(file: Any, declaration: Declaration) -> None:
    if declaration.element:
        _add_messages(file, declaration.element)
    if not declaration.message or any(m.name == declaration.message for m in file.message_type):
        return
    message = file.message_type.add(name=declaration.message)
    # Otherwise protobuf logs a warning about fields such as `jwksUri` and `jwks_uri`.
    message.options.deprecated_legacy_json_field_conflicts = True
    for number, (name, field) in enumerate(declaration.fields, 1):
        _add_messages(file, field)
        added = message.field.add(name=name, json_name=name, number=number)
        added.label = added.LABEL_REPEATED if field.element else added.LABEL_OPTIONAL
        if field.kind == "map" and field.element:
            entry = message.nested_type.add(name=_entry_name(name))
            entry.options.map_entry = True
            _set_type(entry.field.add(name="key", number=1), Declaration("string"))
            _set_type(entry.field.add(name="value", number=2), field.element)
            added.type, added.type_name = added.TYPE_MESSAGE, f".{message.name}.{entry.name}"
        else:
            _set_type(added, field.element or field)


def _entry_name(field: str) -> str:
    """Protobuf insists on this name for the entries of a map."""
    return "".join(part[:1].upper() + part[1:] for part in field.split("_")) + "Entry"


def _set_type(field: Any, declaration: Declaration) -> None:
    if declaration.kind in _PROTO_SCALARS:
        field.type = getattr(field, f"TYPE_{_PROTO_SCALARS[declaration.kind]}")
        return
    is_dyn = declaration.element or declaration.kind == "dyn"
    field.type = field.TYPE_MESSAGE
    field.type_name = f".{_DYN_MESSAGE if is_dyn else declaration.signature}"
