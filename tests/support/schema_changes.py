"""Each kind of schema change, with its verdict. `old` and `new` are schemas of `spec`."""

from typing import NamedTuple

from olmtool.crd.changes import Effect
from olmtool.crd.values import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_MAP_KEYS,
    LIST_TYPE,
    PRESERVE_UNKNOWN,
    VALIDATIONS,
)


class Row(NamedTuple):
    name: str
    old: dict
    new: dict
    rule: str | None = None
    """None if the change is safe."""
    effect: Effect | None = None
    """Before any search for a witness."""
    blocks_v0: bool = False
    field: str = "spec.a"


def root(spec):
    return {"type": "object", "properties": {"spec": spec}}


def text(**keywords):
    return {"type": "string", **keywords}


def integer(**keywords):
    return {"type": "integer", **keywords}


def number(**keywords):
    return {"type": "number", **keywords}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def record(properties, **keywords):
    return {"type": "object", **({"properties": properties} if properties else {}), **keywords}


def map_of(values, **keywords):
    return record({}, additionalProperties=values, **keywords)


def holding(schema, *, required=False):
    return record({"a": schema}, **({"required": ["a"]} if required else {}))


def ruled(schema, *rules, **details):
    return {**schema, VALIDATIONS: [{"rule": rule, **details} for rule in rules]}


def keyed(*keys):
    item = record({"x": text(), "y": text()}, required=["x", "y"])
    return array(item, **({LIST_TYPE: "map", LIST_MAP_KEYS: list(keys)} if keys else {}))


def choosing(keyword, *names):
    return {**XYZ, keyword: [{"required": [name]} for name in names]}


def of_field(name, old, new, *verdict):
    """A change to the optional field `spec.a`."""
    return Row(name, holding(old), holding(new), *verdict)


REJECTS, LOSES = Effect.REJECTS, Effect.LOSES
BEHAVIOUR, UNDECIDED = Effect.BEHAVIOUR, Effect.UNDECIDED
KEEPS, RESOURCE, SET = {PRESERVE_UNKNOWN: True}, {EMBEDDED: True}, {LIST_TYPE: "set"}
EITHER = {INT_OR_STRING: True}
EITHER_SPELT_OUT = {**EITHER, "anyOf": [{"type": "integer"}, {"type": "string"}]}
X, XY = record({"x": text()}), record({"x": text(), "y": text()})
XYZ = record({"x": text(), "y": text(), "z": text()})
NULLABLE, DEFAULTED = text(nullable=True), text(default="tea")
MAP_TYPE = "x-kubernetes-map-type"

TYPE = ("crd/type-changed", REJECTS, True)
REMOVED = ("crd/property-removed", LOSES, False)
ENUM = ("crd/enum-narrowed", REJECTS, True)
BOUND = ("crd/bound-tightened", REJECTS, True)
FORMAT = ("crd/format-changed", REJECTS, True)
DEFAULT = ("crd/default-changed", BEHAVIOUR)
UNIQUE = ("crd/list-uniqueness-added", REJECTS)
MERGE = ("crd/merge-strategy-changed", BEHAVIOUR)
COMBINATOR = ("crd/combinator-changed", UNDECIDED, True)
PATTERN = ("crd/pattern-changed", UNDECIDED, True)
CEL = ("crd/cel-rule-added", UNDECIDED)
REQUIRED, NULL, CLOSED = "crd/required-added", "crd/nullable-removed", "crd/map-closed"
CONSTRAINED, PRUNING = "crd/unknown-field-constrained", "crd/pruning-enabled"
EMBEDDING = "crd/embedded-resource-changed"

# fmt: off
ROWS = [
    of_field("type changed", text(), integer(), *TYPE),
    of_field("type changed with its bounds", text(maxLength=9), integer(minimum=1), *TYPE),
    of_field("type changed with its children", XY, array(text()), *TYPE),
    of_field("number to integer", number(), integer(), *TYPE),
    of_field("integer to number", integer(), number()),
    of_field("string to int-or-string", text(), EITHER),
    of_field("integer to int-or-string", integer(), EITHER_SPELT_OUT),
    of_field("int-or-string to string", EITHER_SPELT_OUT, text(), *TYPE),
    of_field("int-or-string to integer", EITHER, integer(), *TYPE),
    of_field("anything to object", KEEPS, record({}, **KEEPS), *TYPE),
    of_field("object to anything", XY, KEEPS),
    of_field("list to anything", array(XY), KEEPS),

    Row("property removed", record({"a": XY, "b": text()}), record({"b": text()}), *REMOVED),
    of_field("property of items removed", array(XY), array(X), *REMOVED, "spec.a[*].y"),
    of_field("property removed but preserved", XY, X | KEEPS),
    of_field("property removed but preserved by the list", array(XY), array(X, **KEEPS)),
    of_field("properties become a map", XY, map_of(text())),
    of_field("properties become another map", X, map_of(integer()), *TYPE, "spec.a.x"),
    of_field("optional property added", X, XY),
    of_field("optional property added with a default", X, record({"x": text(), "y": DEFAULTED})),
    Row("optional property added with required children", X,
        record({"x": text(), "a": XY | {"required": ["x"]}})),
    of_field("property added to map values", map_of(X), map_of(XY)),
    of_field("unknown field typed", X | KEEPS, XY | KEEPS, CONSTRAINED, REJECTS, True, "spec.a.y"),
    Row("unknown field given children", record({}, **KEEPS), holding(X) | KEEPS,
        CONSTRAINED, REJECTS, True),
    Row("unknown field declared as anything", record({}, **KEEPS),
        holding(KEEPS | {"nullable": True}) | KEEPS),

    Row("required added", holding(text()), holding(text(), required=True), REQUIRED, REJECTS, True),
    Row("required property added", X, record({"x": text(), "a": text()}, required=["a"]),
        REQUIRED, REJECTS, True),
    Row("required replaces a default", holding(DEFAULTED), holding(text(), required=True),
        REQUIRED, REJECTS, False),
    Row("required added with a default", holding(text()), holding(DEFAULTED, required=True),
        "crd/required-added-with-default", BEHAVIOUR, True),
    Row("required added to a defaulted field", holding(DEFAULTED),
        holding(DEFAULTED, required=True)),
    Row("required removed", holding(text(), required=True), holding(text())),

    of_field("enum value removed", text(enum=["a", "b"]), text(enum=["a"]), *ENUM),
    of_field("enum introduced", text(), text(enum=["a"]), *ENUM),
    of_field("enum lists both booleans", {"type": "boolean"},
             {"type": "boolean", "enum": [True, False]}),
    of_field("enum lists the whole range", integer(minimum=1, maximum=3), integer(enum=[1, 2, 3])),
    of_field("enum leaves out null", integer(minimum=1, maximum=2, nullable=True),
             integer(enum=[1, 2], nullable=True), *ENUM),
    of_field("enum value added", text(enum=["a"]), text(enum=["b", "a"])),
    of_field("enum dropped", text(enum=["a"]), text()),

    of_field("minimum raised", integer(minimum=1), integer(minimum=2), *BOUND),
    of_field("minimum of 0 introduced", integer(), integer(minimum=0), *BOUND),
    of_field("maximum lowered", number(maximum=2.5), number(maximum=2), *BOUND),
    of_field("maximum made exclusive", integer(maximum=5),
             integer(maximum=5, exclusiveMaximum=True), *BOUND),
    of_field("integer over 0 is at least 1", integer(minimum=0, exclusiveMinimum=True),
             integer(minimum=1)),
    of_field("number over 0 is not at least 1", number(minimum=0, exclusiveMinimum=True),
             number(minimum=1), *BOUND),
    of_field("minLength raised", text(minLength=1), text(minLength=2), *BOUND),
    of_field("maxLength introduced", text(), text(maxLength=5), *BOUND),
    of_field("minItems introduced", array(text()), array(text(), minItems=1), *BOUND),
    of_field("maxItems lowered", array(text(), maxItems=3), array(text(), maxItems=2), *BOUND),
    of_field("minProperties introduced", XY, XY | {"minProperties": 1}, *BOUND),
    of_field("maxProperties introduced", map_of(text()), map_of(text(), maxProperties=2), *BOUND),
    of_field("maxProperties that all fields fit", XY, XY | {"maxProperties": 2}),
    of_field("minLength of 0", text(), text(minLength=0)),
    of_field("minLength that the pattern implied", text(pattern="a"),
             text(pattern="a", minLength=1)),
    of_field("limit that the enum meets", text(enum=["ab"]), text(enum=["ab"], maxLength=2)),
    of_field("multipleOf added", integer(), integer(multipleOf=2), *BOUND),
    of_field("multipleOf changed", integer(multipleOf=4), integer(multipleOf=3), *BOUND),
    of_field("multipleOf divides the old", integer(multipleOf=4), integer(multipleOf=2)),
    of_field("multipleOf dropped", integer(multipleOf=4), integer()),
    of_field("bounds loosened", integer(minimum=1, maximum=5, exclusiveMaximum=True),
             integer(minimum=0, maximum=5)),
    of_field("bounds dropped", text(minLength=1, maxLength=5), text()),

    of_field("pattern added", text(), text(pattern="^[a-z]+$"), *PATTERN),
    of_field("pattern changed", text(pattern="^[a-z0-9]+$"), text(pattern="^[a-z]+$"), *PATTERN),
    of_field("pattern gains an alternative", text(pattern="^a$"), text(pattern="^a$|^b$")),
    of_field("pattern that the enum meets", text(enum=["a"]), text(enum=["a"], pattern="^a")),
    of_field("pattern that the enum fails", text(enum=["a", "b"]),
             text(enum=["a", "b"], pattern="^a"), "crd/pattern-changed", REJECTS, True),
    of_field("pattern dropped", text(pattern="^a"), text()),
    of_field("format dropped", text(format="date"), text()),
    of_field("unenforced format added", text(), text(format="url")),
    of_field("password format added", text(), text(format="password")),
    of_field("format added", text(), text(format="date-time"), *FORMAT),
    of_field("format changed", text(format="ipv4"), text(format="ipv6"), *FORMAT),
    of_field("format widened", text(format="uuid4"), text(format="uuid")),
    of_field("int64 to int32", integer(format="int64"), integer(format="int32"),
             "crd/format-changed", UNDECIDED, True),
    of_field("int32 to int64", integer(format="int32"), integer(format="int64")),

    of_field("nullable removed", NULLABLE, text(), NULL, BEHAVIOUR, True),
    of_field("nullable removed from items", array(NULLABLE), array(text()),
             NULL, REJECTS, True, "spec.a[*]"),
    Row("nullable removed from a required field", holding(NULLABLE, required=True),
        holding(text(), required=True), NULL, REJECTS, True),
    Row("nullable removed from a defaulted field", holding(NULLABLE | DEFAULTED, required=True),
        holding(DEFAULTED, required=True), NULL, BEHAVIOUR, True),
    of_field("nullable added", text(), NULLABLE),
    of_field("nullable added beside a default", DEFAULTED, NULLABLE | DEFAULTED, *DEFAULT),

    of_field("default added", text(), DEFAULTED, *DEFAULT),
    of_field("default changed", DEFAULTED, text(default="coffee"), *DEFAULT),
    of_field("default removed", DEFAULTED, text(), *DEFAULT),
    Row("default removed from a required field", holding(DEFAULTED, required=True),
        holding(text(), required=True), "crd/default-changed", REJECTS),
    of_field("default trips oneOf", choosing("oneOf", "x", "y"),
             choosing("oneOf", "x", "y") | record({"x": DEFAULTED, "y": text(), "z": text()}),
             "crd/default-changed", REJECTS, False, "spec.a.x"),
    of_field("default of a new field trips maxProperties", X | {"maxProperties": 1},
             record({"x": text(), "y": DEFAULTED}, maxProperties=1),
             "crd/default-changed", REJECTS, False, "spec.a.y"),

    of_field("map values change type", map_of(text()), map_of(integer()), *TYPE, "spec.a.*"),
    of_field("map values loosened", map_of(text(maxLength=3)), map_of(text())),
    of_field("map becomes properties", map_of(text()), XY, CLOSED, LOSES),
    of_field("additionalProperties dropped", map_of(text()), record({}), CLOSED, LOSES),
    of_field("additionalProperties false", map_of(text()), map_of(False), CLOSED, REJECTS, True),
    of_field("preserving removed", X | KEEPS, X, PRUNING, LOSES),
    of_field("preserving becomes additionalProperties true", record({}, **KEEPS), map_of(True),
             PRUNING, LOSES),
    of_field("preserving becomes a typed map", record({}, **KEEPS), map_of(text()),
             PRUNING, REJECTS, True),
    of_field("preserving removed from a list", array(X, **KEEPS), array(X),
             PRUNING, LOSES, False, "spec.a[*]"),
    of_field("preserving added", X, X | KEEPS),
    of_field("embedded resource added", X | KEEPS, X | KEEPS | RESOURCE, EMBEDDING, REJECTS),
    of_field("embedded resource removed", X | RESOURCE, X, EMBEDDING, LOSES),
    of_field("embedded resource removed but preserved", X | KEEPS | RESOURCE, X | KEEPS),
    of_field("embedded resource removed but declared", X | RESOURCE,
             record({"x": text(), "apiVersion": text(), "kind": text(),
                     "metadata": record({}, **KEEPS)})),

    of_field("list becomes a set", array(text()), array(text(), **SET), *UNIQUE),
    of_field("list becomes a map", keyed() | {LIST_TYPE: "atomic"}, keyed("x"), *UNIQUE),
    of_field("map key removed", keyed("x", "y"), keyed("x"), *UNIQUE),
    of_field("map key replaced", keyed("x"), keyed("y"), *UNIQUE),
    of_field("list of one becomes a set", array(text(), maxItems=1),
             array(text(), maxItems=1, **SET)),
    of_field("map key added", keyed("x"), keyed("x", "y"), *MERGE),
    of_field("map keys reordered", keyed("x", "y"), keyed("y", "x")),
    of_field("set becomes atomic", array(text(), **SET), array(text()), *MERGE),
    of_field("object becomes atomic", X, X | {MAP_TYPE: "atomic"}, *MERGE),
    of_field("atomic list spelt out", array(text()), array(text(), **{LIST_TYPE: "atomic"})),
    of_field("granular object spelt out", X, X | {MAP_TYPE: "granular"}),

    of_field("oneOf dropped", choosing("oneOf", "x", "y"), XYZ),
    of_field("not dropped", text(**{"not": {"enum": ["a"]}}), text()),
    of_field("allOf branch removed", choosing("allOf", "x", "y"), choosing("allOf", "x")),
    of_field("anyOf branch added", choosing("anyOf", "x"), choosing("anyOf", "x", "y")),
    of_field("oneOf reordered", choosing("oneOf", "x", "y"), choosing("oneOf", "y", "x")),
    of_field("oneOf becomes anyOf", choosing("oneOf", "x", "y"), choosing("anyOf", "x", "y")),
    of_field("int-or-string anyOf added", EITHER, EITHER_SPELT_OUT),
    of_field("allOf branch added", choosing("allOf", "x"), choosing("allOf", "x", "y"),
             *COMBINATOR),
    of_field("anyOf branch removed", choosing("anyOf", "x", "y"), choosing("anyOf", "x"),
             *COMBINATOR),
    of_field("anyOf introduced", XYZ, choosing("anyOf", "x", "y"), *COMBINATOR),
    of_field("oneOf branch added", choosing("oneOf", "x", "y"), choosing("oneOf", "x", "y", "z"),
             *COMBINATOR),
    of_field("not added", text(), text(**{"not": {"enum": ["a"]}}), *COMBINATOR),

    of_field("rule added", integer(), ruled(integer(), "self < 10"), *CEL),
    of_field("rule changed", ruled(integer(), "self < 10"), ruled(integer(), "self < 5"), *CEL),
    of_field("rule changed inside a literal", ruled(text(), "self != 'a b'"),
             ruled(text(), "self != 'ab'"), *CEL),
    of_field("transition rule added", integer(), ruled(integer(), "self == oldSelf"),
             "crd/cel-transition-added", BEHAVIOUR),
    of_field("rule removed", ruled(integer(), "self < 10"), integer()),
    of_field("rules reordered and respaced", ruled(integer(), "self < 10", "self > -1"),
             ruled(integer(), "self>-1", "self  <\n10")),
    of_field("rule explained differently", ruled(X, "has(self.x)", message="set x"),
             ruled(X, "has(self.x)", messageExpression="'no x'", reason="FieldValueRequired",
                   fieldPath=".x")),

    of_field("description changed", text(description="old"), text(description="new")),
    of_field("description changed in map values", map_of(text()), map_of(text(description="new"))),
    of_field("documentation added", text(),
             text(title="A", example="a", externalDocs={"url": "https://example.com"})),
]
# fmt: on
