"""A real API server judges each of these too: see test_crd_oracle.py."""

from tests.rules.harness import both, fails, passes, rename, skips
from tests.support.bundles import GROUP, crd

DECODE = "crd/decode-failed"
NAMES = "crd/names-invalid"
VERSION = "crd/version-invalid"
STORAGE = "crd/storage-version"
APPROVAL = "crd/api-approval-missing"
CONFLICT = "crd/per-version-conflict"
COLUMN = "crd/printer-column-invalid"
SCALE = "crd/scale-invalid"
SELECTABLE = "crd/selectable-field-invalid"
CONVERSION = "crd/conversion-invalid"
PRESERVE = "crd/preserve-unknown-fields"
STATUS = "crd/status-subresource-missing"
SERVICE = {"name": "kettle", "namespace": "tea"}


def spec(**fields):
    return lambda b: b.crd["spec"].update(fields)


def names(**fields):
    return lambda b: b.crd["spec"]["names"].update(fields)


def version(**fields):
    return lambda b: b.crd_version.update(fields)


def another_version(name="v2", **fields):
    def change(b):
        added = {**crd()["spec"]["versions"][0], "name": name, "storage": False, **fields}
        b.crd["spec"]["versions"].append(added)

    return change


def in_group(group, approval=None):
    def change(b):
        b.crd["spec"]["group"] = group
        b.crd["metadata"]["name"] = b.owned[0]["name"] = f"kettles.{group}"
        b.csv_annotations["alm-examples"] = b.csv_annotations["alm-examples"].replace(GROUP, group)
        b.install["clusterPermissions"][0]["rules"][0]["apiGroups"] = [group]
        if approval:
            b.crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": approval}

    return change


def as_v1beta1(b):
    b.crd["apiVersion"] = "apiextensions.k8s.io/v1beta1"
    b.crd["spec"]["validation"] = b.crd_version.pop("schema")
    b.crd["spec"]["subresources"] = b.crd_version.pop("subresources")


def old(*changes):
    return both(as_v1beta1, *changes)


def column(**fields):
    litres = {"name": "Litres", "type": "integer", "jsonPath": ".spec.litres"}
    return version(additionalPrinterColumns=[{**litres, **fields}])


def scale(**fields):
    paths = {"specReplicasPath": ".spec.litres", "statusReplicasPath": ".status.litres"}
    return lambda b: b.crd_version["subresources"].update(scale={**paths, **fields})


def selectable(*paths):
    return version(selectableFields=[{"jsonPath": path} for path in paths])


def labels(b):
    b.spec_schema["properties"]["tags"] = {
        "type": "object",
        "additionalProperties": {"type": "string"},
    }


def webhook(reviews=("v1",), **client):
    settings = {"clientConfig": client, "conversionReviewVersions": list(reviews)}
    return both(
        spec(conversion={"strategy": "Webhook", "webhook": settings}),
        lambda b: b.add_webhook(
            type="ConversionWebhook", conversionCRDs=[b.crd["metadata"]["name"]], rules=None
        ),
    )


def with_default(b):
    b.spec_schema["properties"]["litres"]["default"] = 1


# Current clusters do not serve v1beta1 at all.
OLD = ["api/removed"]

EXAMPLES = [
    fails("crd/non-string-scalar", names(shortNames=[True]), "quotes", at="true"),
    skips(NAMES, names(shortNames="k"), "wrong type", also=[DECODE]),
    fails("crd/name-mismatch", names(plural="pots"), f"pots.{GROUP}", at="name: kettles"),
    skips("crd/name-mismatch", names(plural="Kettles"), "plural", also=[NAMES]),
    fails("crd/metadata-invalid", lambda b: b.crd["metadata"].update(labels={"a": "b c"}), "b c"),
    fails("crd/group-invalid", in_group("tea"), at="group: tea"),
    fails("crd/group-invalid", in_group("Tea.example.com"), "lower-case"),
    fails(APPROVAL, in_group("tea.k8s.io"), "is missing", at="group:"),
    fails(APPROVAL, in_group("kubernetes.io", "approved"), "no URL", at="approved"),
    passes(APPROVAL, in_group("tea.k8s.io", "unapproved, experimental")),
    passes(APPROVAL, in_group("tea.k8s.io", "https://example.com/pull/1#comment")),
    passes(APPROVAL, in_group("tea.x-k8s.io")),
    fails("crd/scope-invalid", spec(scope="namespaced"), "write `Namespaced`"),
    fails("crd/scope-invalid", spec(scope=None), "no `scope`"),
    passes("crd/scope-invalid", old(spec(scope=None)), also=OLD),
    fails(NAMES, names(plural=None), "no `plural`"),
    fails(NAMES, names(singular="Kettle"), at="singular"),
    fails(NAMES, names(shortNames=["kt", "1k"]), "`shortNames`", at="1k"),
    fails(NAMES, names(listKind="Kettle"), "KettleList"),
    fails(NAMES, names(listKind="Kettle_List")),
    passes(NAMES, names(singular="", categories=["all"], listKind="Kettles")),
    fails(VERSION, another_version("V2"), at="V2"),
    fails(VERSION, another_version("v1"), "twice"),
    fails(VERSION, version(deprecationWarning="Use v2"), "deprecated: true"),
    fails(VERSION, version(deprecated=True, deprecationWarning="Use v2\n"), "line break"),
    fails(VERSION, version(deprecated=True, deprecationWarning="é" * 129), "258 bytes"),
    fails(VERSION, version(deprecated=True, deprecationWarning=""), "empty"),
    fails(VERSION, old(spec(version="v2")), "starts with v1", also=OLD),
    passes(VERSION, version(deprecated=True, deprecationWarning="é" * 128)),
    fails(STORAGE, version(storage=False), "no version"),
    fails(STORAGE, another_version(storage=True), "v1 and v2"),
    passes(STORAGE, old(spec(versions=None, version="v1")), also=OLD),
    fails(CONFLICT, old(version(subresources={"status": {}})), "both set", also=OLD),
    fails(
        CONFLICT,
        old(spec(subresources=None), version(subresources={"status": {}})),
        "give it once",
        also=OLD,
    ),
    fails(COLUMN, column(type="int"), "integer", at="type: int"),
    fails(COLUMN, column(format="uri"), at="uri"),
    fails(COLUMN, column(name=None), "no name"),
    fails(COLUMN, column(jsonPath="spec.litres"), "dot"),
    passes(COLUMN, column(format="int32", jsonPath=".status.list[?(@.a=='b')].c")),
    fails(SCALE, scale(specReplicasPath=".litres"), "`.spec.`"),
    fails(SCALE, scale(statusReplicasPath=None), "no `statusReplicasPath`"),
    fails(SCALE, scale(labelSelectorPath=".metadata.labels")),
    passes(SCALE, scale(labelSelectorPath=".spec.selector")),
    fails(SELECTABLE, selectable(".spec.colour"), "not in the schema"),
    fails(SELECTABLE, selectable(".spec"), "not a string"),
    fails(SELECTABLE, selectable(".metadata.name"), "metadata"),
    fails(SELECTABLE, selectable(".spec['litres']"), "simple path"),
    fails(SELECTABLE, selectable(".spec.litres", ".spec.litres"), "twice"),
    fails(SELECTABLE, both(labels, selectable(*(f".spec.tags.{n}" for n in "abcdefghi"))), "has 9"),
    passes(SELECTABLE, both(labels, selectable(".spec.litres", ".spec.tags.a"))),
    fails(CONVERSION, spec(conversion={"strategy": "none"}), "write `None`"),
    fails(CONVERSION, spec(conversion={}), "no `strategy`"),
    fails(
        CONVERSION,
        spec(conversion={"strategy": "None", "webhook": {"conversionReviewVersions": ["v1"]}}),
        "strategy is None",
    ),
    fails(CONVERSION, webhook(), "neither"),
    fails(CONVERSION, webhook(service=SERVICE, url="https://example.com"), "both"),
    fails(CONVERSION, webhook(url="http://example.com"), "HTTPS"),
    fails(CONVERSION, webhook(url="https://example.com/?a=b"), "HTTPS"),
    fails(CONVERSION, webhook(service={"name": "kettle"}), "no `namespace`"),
    fails(CONVERSION, webhook(service={**SERVICE, "port": 0}), "port 0"),
    fails(CONVERSION, webhook(service={**SERVICE, "path": "convert"}), "invalid path"),
    fails(CONVERSION, webhook(service=SERVICE, caBundle="${CA}"), "base64"),
    fails(CONVERSION, webhook(["v1alpha1"], service=SERVICE), "neither v1"),
    fails(CONVERSION, webhook(["v1", "v1"], service=SERVICE), "twice"),
    passes(CONVERSION, webhook(service={**SERVICE, "path": "/convert/"}, caBundle="Cg==")),
    passes(CONVERSION, webhook(["v2", "v1beta1"], url="https://example.com:8443/convert")),
    fails(PRESERVE, spec(preserveUnknownFields=True), at="preserveUnknownFields"),
    fails(PRESERVE, old(with_default), "`spec.litres` has a default", also=OLD),
    passes(PRESERVE, old(), also=OLD),
    passes(PRESERVE, old(with_default, spec(preserveUnknownFields=False)), also=OLD),
    fails("crd/schema-missing", another_version(schema=None), "v2"),
    fails(
        "crd/schema-missing",
        lambda b: b.crd["spec"].update(validation=b.crd_version.pop("schema")),
        "only v1beta1",
    ),
    passes("crd/schema-missing", old(spec(validation=None)), also=OLD),
    fails(STATUS, version(subresources=None), at="status:"),
    passes(
        STATUS,
        both(version(subresources=None), lambda b: rename(b.schema["properties"], "status", "x")),
    ),
]
