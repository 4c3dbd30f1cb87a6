from tests.rules.examples.csv import annotated as csv_annotated
from tests.rules.examples.layout import prefixed
from tests.rules.examples.metadata import annotated
from tests.rules.harness import fails, passes
from tests.support.bundles import ANNOTATIONS_FILE, CRD_FILE, DEPENDENCIES_FILE, KEY, SERVICE_FILE

ENCODING = "bundle/encoding-unsupported"
DOCUMENTS = "bundle/multiple-documents"
METADATA = "bundle/metadata-unparseable"
VALUE = "annotations/value-invalid"
LEFTOVER = "bundle/cert-manager-leftover"
PREFER_FILE = ["csv/properties-annotation"]
DEPENDENCY = "- {type: olm.label, value: {label: hot}}\n"


def appended(path, text):
    return lambda b: b.rewrite(path, lambda old: old + text)


def dependencies(text):
    return lambda b: b.put(DEPENDENCIES_FILE, text)


def properties(listed):
    return lambda b: b.put("metadata/properties.yaml", {"properties": listed})


def crd_annotated(key):
    return lambda b: b.crd["metadata"].update(annotations={key: "tea/serving-cert"})


EXAMPLES = [
    fails(ENCODING, lambda b: b.rewrite(CRD_FILE, lambda t: t.encode("utf-16")), "UTF-16"),
    passes(ENCODING, prefixed(CRD_FILE, "\ufeff")),
    fails(
        DOCUMENTS,
        appended(SERVICE_FILE, "---\nkind: ConfigMap\nmetadata: {name: a}\n"),
        "drops ConfigMap a",
        at="kind: ConfigMap",
    ),
    fails(DOCUMENTS, appended(ANNOTATIONS_FILE, "---\nannotations: {a: b}\n"), "annotations.yaml"),
    passes(DOCUMENTS, appended(SERVICE_FILE, "---\n# The end\n---\n")),
    fails("bundle/annotations-unparseable", prefixed(ANNOTATIONS_FILE, "# A\n---\n"), at="---"),
    fails(METADATA, dependencies("dependencies: a: b\n"), "not valid YAML"),
    fails(METADATA, dependencies(DEPENDENCY), "no `dependencies`"),
    fails(METADATA, dependencies(f"# A\n---\ndependencies:\n{DEPENDENCY}"), "are lost", at="---"),
    fails(METADATA, properties({"type": "a", "value": "b"}), "must be a list"),
    fails(METADATA, properties([{"value": "b"}]), "no `type`"),
    fails(METADATA, csv_annotated("olm.properties", "[{type: a}]"), "JSON", also=PREFER_FILE),
    fails(METADATA, csv_annotated("olm.properties", "{}"), "not a list", also=PREFER_FILE),
    fails(
        METADATA, csv_annotated("olm.properties", '[{"type": "a"}]'), "`value`", also=PREFER_FILE
    ),
    passes(METADATA, dependencies("# None yet\n")),
    passes(METADATA, properties([{"type": "example.com/hot", "value": False}])),
    fails(VALUE, annotated("package.v1", ""), "is empty"),
    fails(VALUE, annotated("package.v1", "Kettle_Operator"), at="Kettle_Operator"),
    fails(VALUE, annotated("manifests.v1", "bundle/manifests/"), "manifests/", severity="warning"),
    fails(
        VALUE,
        lambda b: b.rewrite(ANNOTATIONS_FILE, lambda t: t.replace("s.v1: stable", "s.v1: 4.10")),
        'write "4.10"',
        severity="warning",
    ),
    fails(
        VALUE,
        appended(ANNOTATIONS_FILE, f"  {KEY}channels.v1: fast\n"),
        "twice",
        severity="warning",
    ),
    passes(VALUE, annotated("metadata.v1", "metadata")),
    fails(LEFTOVER, crd_annotated("cert-manager.io/inject-ca-from"), at="inject-ca-from"),
    passes(LEFTOVER, crd_annotated("example.com/inject-ca-from")),
]
