"""The types of a CustomResourceDefinition's fields, in both of its API versions."""

from olmtool.core.object_meta import OBJECT_META
from olmtool.core.shape import (
    ANY,
    BOOLEAN,
    INT32,
    INT64,
    NUMBER,
    STRING,
    STRINGS,
    Either,
    ListOf,
    MapOf,
    Shape,
    Struct,
    strings,
)

_VALIDATION_RULE = Struct(
    {**strings("rule message messageExpression reason fieldPath"), "optionalOldSelf": BOOLEAN}
)

# A schema holds schemas, so it gets its fields after it has a name.
SCHEMA = Struct({})
SCHEMA.fields.update(
    {
        **strings("id $schema $ref description type format title pattern"),
        **strings("x-kubernetes-list-type x-kubernetes-map-type"),
        **dict.fromkeys(("default", "example"), ANY),
        **dict.fromkeys(("maximum", "minimum", "multipleOf"), NUMBER),
        **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), INT64),
        **dict.fromkeys(("minLength", "minItems", "minProperties"), INT64),
        **dict.fromkeys(("exclusiveMaximum", "exclusiveMinimum"), BOOLEAN),
        **dict.fromkeys(("uniqueItems", "nullable"), BOOLEAN),
        **dict.fromkeys(("allOf", "anyOf", "oneOf"), ListOf(SCHEMA)),
        **dict.fromkeys(("properties", "patternProperties", "definitions"), MapOf(SCHEMA)),
        **dict.fromkeys(("additionalProperties", "additionalItems"), Either(SCHEMA, BOOLEAN)),
        "enum": ListOf(ANY),
        "required": STRINGS,
        "items": Either(SCHEMA, ListOf(SCHEMA)),
        "not": SCHEMA,
        "dependencies": MapOf(Either(SCHEMA, STRINGS)),
        "externalDocs": Struct(strings("description url")),
        "x-kubernetes-preserve-unknown-fields": BOOLEAN,
        "x-kubernetes-embedded-resource": BOOLEAN,
        "x-kubernetes-int-or-string": BOOLEAN,
        "x-kubernetes-list-map-keys": STRINGS,
        "x-kubernetes-validations": ListOf(_VALIDATION_RULE),
    }
)

_VALIDATION = Struct({"openAPIV3Schema": SCHEMA})
_NAMES = Struct(
    {**strings("plural singular kind listKind"), "shortNames": STRINGS, "categories": STRINGS}
)
_CLIENT_CONFIG = Struct(
    {
        **strings("url caBundle"),
        "service": Struct({**strings("namespace name path"), "port": INT32}),
    }
)
_STATUS = Struct(
    {"acceptedNames": _NAMES, "conditions": ListOf(MapOf(ANY)), "storedVersions": STRINGS},
    partial=True,
)


def _per_version(json_path_key: str) -> dict[str, Shape]:
    column = Struct({**strings(f"name type format description {json_path_key}"), "priority": INT32})
    scale = Struct(strings("specReplicasPath statusReplicasPath labelSelectorPath"))
    return {
        "subresources": Struct({"status": Struct({}), "scale": scale}),
        "additionalPrinterColumns": ListOf(column),
        "selectableFields": ListOf(Struct(strings("jsonPath"))),
    }


def _crd(per_version: dict[str, Shape], spec_fields: dict[str, Shape]) -> Struct:
    version = {
        **strings("name deprecationWarning"),
        **dict.fromkeys(("served", "storage", "deprecated"), BOOLEAN),
        "schema": _VALIDATION,
        **per_version,
    }
    spec = {
        **strings("group scope"),
        "names": _NAMES,
        "versions": ListOf(Struct(version)),
        "preserveUnknownFields": BOOLEAN,
        **spec_fields,
    }
    parts = {"metadata": OBJECT_META, "spec": Struct(spec), "status": _STATUS}
    return Struct({**strings("apiVersion kind"), **parts})


_V1_WEBHOOK = Struct({"clientConfig": _CLIENT_CONFIG, "conversionReviewVersions": STRINGS})
V1_SHAPE = _crd(
    _per_version("jsonPath"), {"conversion": Struct({"strategy": STRING, "webhook": _V1_WEBHOOK})}
)

_V1BETA1_CONVERSION = Struct(
    {"strategy": STRING, "webhookClientConfig": _CLIENT_CONFIG, "conversionReviewVersions": STRINGS}
)
V1BETA1_SHAPE = _crd(
    _per_version("JSONPath"),
    {
        **_per_version("JSONPath"),
        "version": STRING,
        "validation": _VALIDATION,
        "conversion": _V1BETA1_CONVERSION,
    },
)
