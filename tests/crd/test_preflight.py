"""What OLM v1's preflight says about each kind of change, harmless ones included."""

import pytest

from olmtool.core.document import SourceFile
from olmtool.core.yaml.writer import dump_yaml
from olmtool.crd.model import Crd
from olmtool.crd.preflight import objections
from tests.support.bundles import crd

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
EITHER = {"x-kubernetes-int-or-string": True}
OPEN = {"x-kubernetes-preserve-unknown-fields": True}
EMBEDDED = {"x-kubernetes-embedded-resource": True}
LIST = {"type": "array", "items": TEXT}
LIST_TYPE, CEL = "x-kubernetes-list-type", "x-kubernetes-validations"
A, B = {"required": ["a"]}, {"required": ["b"]}
REMOVAL, UNHANDLED = "existingFieldRemoval", "unhandled"


def record(**properties):
    return {"type": "object", "properties": properties}


def map_of(values):
    return {"type": "object", "additionalProperties": values}


def keyword(base, name, old, new):
    return tuple(base if value is None else base | {name: value} for value in (old, new))


PAIR = record(a=TEXT, b=TEXT)
SCHEMA_CHANGES = {
    "type changed": (TEXT, WHOLE, "type"),
    "integer to number": (WHOLE, {"type": "number"}, "type"),
    "to int-or-string": (TEXT, EITHER, "type unhandled"),
    "from int-or-string": (EITHER, TEXT, "type unhandled"),
    "property removed": (record(a=PAIR, b=TEXT), record(b=TEXT), REMOVAL),
    "removed but preserved": (PAIR | OPEN, record(a=TEXT) | OPEN, REMOVAL),
    "removed into a map": (record(a=TEXT), map_of(TEXT), f"unhandled {REMOVAL}"),
    "optional added": (record(a=TEXT), record(a=TEXT, b=PAIR | A), ""),
    "optional added in a list": (*keyword(LIST, "items", record(a=TEXT), PAIR), ""),
    "optional added in a map": (map_of(record(a=TEXT)), map_of(PAIR), UNHANDLED),
    "unknown field declared": (record() | OPEN, PAIR | OPEN, ""),
    "required added": (PAIR, PAIR | A, "required"),
    "required with default": (record(), record(a=TEXT | {"default": "x"}) | A, "required"),
    "required removed": (PAIR | A, PAIR, ""),
    "enum value removed": (*keyword(TEXT, "enum", ["a", "b"], ["a"]), "enum"),
    "enum introduced": (*keyword(TEXT, "enum", None, ["a"]), "enum"),
    "enum value added": (*keyword(TEXT, "enum", ["a"], ["b", "a"]), ""),
    "enum dropped": (*keyword(TEXT, "enum", ["a"], None), "enum"),
    "minimum raised": (*keyword(WHOLE, "minimum", 1, 2), "minimum"),
    "maximum lowered": (*keyword(WHOLE, "maximum", 2, 1), "maximum"),
    "made exclusive": (*keyword(WHOLE, "exclusiveMinimum", None, True), UNHANDLED),
    "length limited": (*keyword(TEXT, "maxLength", None, 5), "maxLength"),
    "minimum of no items": (*keyword(LIST, "minItems", None, 0), "minItems"),
    "fewer properties": (*keyword(PAIR, "maxProperties", 2, 1), "maxProperties"),
    "multipleOf added": (*keyword(WHOLE, "multipleOf", None, 2), UNHANDLED),
    "bound loosened": (*keyword(WHOLE, "maximum", 1, 2), ""),
    "bound dropped": (*keyword(TEXT, "minLength", 1, None), ""),
    "made inclusive": (*keyword(WHOLE, "exclusiveMaximum", True, None), UNHANDLED),
    "multipleOf dropped": (*keyword(WHOLE, "multipleOf", 2, None), UNHANDLED),
    "pattern changed": (*keyword(TEXT, "pattern", "a", "b"), "pattern"),
    "pattern dropped": (*keyword(TEXT, "pattern", "a", None), "pattern"),
    "format dropped": (*keyword(TEXT, "format", "date", None), UNHANDLED),
    "unenforced format": (*keyword(TEXT, "format", None, "colour"), UNHANDLED),
    "enforced format": (*keyword(TEXT, "format", None, "date"), UNHANDLED),
    "nullable removed": (*keyword(TEXT, "nullable", True, None), "nullable"),
    "nullable added": (*keyword(TEXT, "nullable", None, True), "nullable"),
    "zero values spelt out": (TEXT, TEXT | {"nullable": False, "required": [], "format": ""}, ""),
    "default added": (*keyword(WHOLE, "default", None, 0), "default"),
    "default changed": (*keyword(WHOLE, "default", 1, 2), "default"),
    "default removed": (*keyword(WHOLE, "default", 1, None), "default"),
    "map value changed": (map_of(TEXT), map_of(WHOLE), UNHANDLED),
    "map value loosened": (map_of(TEXT | {"maxLength": 1}), map_of(TEXT), UNHANDLED),
    "map to properties": (map_of(TEXT), PAIR, UNHANDLED),
    "map closed": (record(), map_of(False), UNHANDLED),
    "pruning enabled": (PAIR | OPEN, PAIR, UNHANDLED),
    "pruning disabled": (PAIR, PAIR | OPEN, UNHANDLED),
    "embedded added": (PAIR, PAIR | EMBEDDED, UNHANDLED),
    "embedded removed": (PAIR | EMBEDDED, PAIR, UNHANDLED),
    "list made a set": (*keyword(LIST, LIST_TYPE, None, "set"), UNHANDLED),
    "atomic spelt out": (*keyword(LIST, LIST_TYPE, None, "atomic"), UNHANDLED),
    "anyOf branch added": (*keyword(PAIR, "anyOf", [A], [A, B]), UNHANDLED),
    "allOf dropped": (*keyword(PAIR, "allOf", [A], None), UNHANDLED),
    "not changed": (*keyword(PAIR, "not", A, B), UNHANDLED),
    "oneOf branch added": (*keyword(PAIR, "oneOf", [A], [A, B]), "oneOf"),
    "oneOf reordered": (*keyword(PAIR, "oneOf", [A, B], [B, A]), "required required"),
    "rule added": (*keyword(TEXT, CEL, None, [{"rule": "self != ''"}]), UNHANDLED),
    "transition added": (*keyword(TEXT, CEL, None, [{"rule": "self == oldSelf"}]), UNHANDLED),
    "rule removed": (*keyword(TEXT, CEL, [{"rule": "true"}], None), UNHANDLED),
    "message changed": (
        *keyword(TEXT, CEL, [{"rule": "true"}], [{"rule": "true", "message": "no"}]),
        UNHANDLED,
    ),
    "description": (*keyword(TEXT, "description", "a", "b"), ""),
    "description in a map": (map_of(TEXT), map_of(TEXT | {"description": "a"}), UNHANDLED),
    "title": (*keyword(TEXT, "title", "a", "b"), UNHANDLED),
    "example": (*keyword(TEXT, "example", None, "b"), UNHANDLED),
}


def version(name, spec=PAIR, **fields):
    schema = {"openAPIV3Schema": record(spec=spec)}
    return {"name": name, "served": True, "storage": name == "v1", "schema": schema, **fields}


def kettles(*versions, **fields):
    manifest = crd()
    manifest["spec"] |= {"versions": list(versions or [version("v1")]), **fields}
    return Crd.decode(SourceFile("crd.yaml", dump_yaml(manifest).encode()).root)


def checks(old, new, **options):
    return " ".join(objection.check for objection in objections(old, new, ["v1"], **options))


@pytest.mark.parametrize(("old", "new", "expected"), SCHEMA_CHANGES.values(), ids=SCHEMA_CHANGES)
def test_a_change_of_schema(old, new, expected):
    assert checks(kettles(version("v1", old)), kettles(version("v1", new))) == expected


V1, BETA = version("v1"), version("v1beta1")
WIDE_BETA = version("v1beta1", record(a=TEXT, b=TEXT, c=PAIR))
WEBHOOK = {"strategy": "Webhook"}
NAMES = {"kind": "Kettle", "plural": "kettles"}
STATUS = version("v1", subresources={"status": {}})
CRD_CHANGES = {
    "scope": (kettles(), kettles(scope="Cluster"), "scope"),
    "kind": (kettles(), kettles(names=NAMES | {"kind": "Urn"}), ""),
    "short name": (kettles(names=NAMES | {"shortNames": ["k"]}), kettles(), ""),
    "stored version removed": (kettles(), kettles(version("v2")), "storedVersionRemoval"),
    "served version removed": (kettles(V1, BETA), kettles(), ""),
    "storage moved": (kettles(), kettles(V1 | {"storage": False}, BETA | {"storage": True}), ""),
    "higher lacks a field": (kettles(), kettles(V1, WIDE_BETA), "type"),
    "lower lacks a field": (kettles(), kettles(V1, version("v1beta1", record(a=TEXT))), ""),
    "beta is below any GA": (kettles(), kettles(V1, WIDE_BETA | {"name": "v2beta1"}), "type"),
    "unserved differs": (kettles(), kettles(V1, WIDE_BETA | {"served": False}), ""),
    "differed before": (kettles(V1, WIDE_BETA), kettles(WIDE_BETA, V1), ""),
    "converted by webhook": (kettles(), kettles(V1, WIDE_BETA, conversion=WEBHOOK), ""),
    "webhook removed": (kettles(conversion=WEBHOOK), kettles(V1, WIDE_BETA), "type"),
    "status removed": (kettles(STATUS), kettles(), ""),
    "status added": (kettles(), kettles(STATUS), ""),
    "scale removed": (kettles(version("v1", subresources={"scale": {}})), kettles(), ""),
    "new one is invalid": (kettles(), kettles(V1, BETA | {"storage": True}), ""),
}


@pytest.mark.parametrize(("old", "new", "expected"), CRD_CHANGES.values(), ids=CRD_CHANGES)
def test_a_change_of_the_crd(old, new, expected):
    assert checks(old, new) == expected


def test_a_conversion_webhook_of_the_csv_counts():
    assert checks(kettles(), kettles(V1, WIDE_BETA), by_webhook=True) == ""
