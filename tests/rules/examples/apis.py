from tests.rules.harness import fails, passes, rename
from tests.support.bundles import CRD_FILE, CRD_NAME, GROUP, crd, kettle

MISSING = "csv/owned-crd-missing"
STRAY = "csv/example-not-provided"
SECRET = {"apiVersion": "v1", "kind": "Secret"}


def examples_text(text):
    return lambda b: b.csv_annotations.update({"alm-examples": text})


def owned(**fields):
    return lambda b: b.owned[0].update(fields)


def second_version(b):
    b.crd["spec"]["versions"].append({**b.crd_version, "name": "v2", "storage": False})


EXAMPLES = [
    fails("csv/examples-missing", lambda b: b.csv_annotations.pop("alm-examples")),
    passes(
        "csv/examples-missing", lambda b: rename(b.csv_annotations, "alm-examples", "olm.examples")
    ),
    fails("csv/examples-both", lambda b: b.csv_annotations.update({"olm.examples": "{"})),
    fails("csv/examples-invalid", examples_text('[\n{"kind": Kettle}\n]'), at='{"kind": Kettle}'),
    fails("csv/examples-invalid", examples_text("{}"), "not a JSON array"),
    fails("csv/examples-invalid", examples_text("[{}]"), "item 1"),
    fails("csv/examples-invalid", examples_text("[" * 100_000), "not valid JSON"),
    fails(STRAY, lambda b: b.set_examples(kettle(), SECRET), "Secret (v1)", at='"Secret"'),
    fails(STRAY, lambda b: b.set_examples(kettle(), SECRET, SECRET), "Secret (v1)"),
    fails(
        STRAY,
        lambda b: b.set_examples(kettle(apiVersion=f"{GROUP}/v0")),
        f"to {GROUP}/v1",
        also=["csv/api-without-example"],
    ),
    fails("csv/api-without-example", examples_text(""), "Kettle", at="kind: Kettle"),
    fails("csv/owned-crd-name-invalid", owned(name="kettles"), f"to {CRD_NAME}"),
    fails(MISSING, lambda b: b.remove(CRD_FILE), "no such CRD", at=CRD_NAME),
    fails(MISSING, owned(version="v2"), "the CRD has v1", at="version: v2"),
    fails(MISSING, owned(kind="Kettel"), at="Kettel"),
    fails(MISSING, owned(name=f"kettle.{GROUP}"), f"named `{CRD_NAME}`"),
    fails(MISSING, lambda b: b.owned.append(b.owned[0]), "twice", severity="warning"),
    fails("csv/crd-not-owned", lambda b: b.put("manifests/pots.yaml", crd("Pot")), "kind: Pot"),
    passes("csv/crd-not-owned", second_version),
    fails("crd/duplicate", lambda b: b.put("manifests/old.yaml", b.crd), "kettles.yaml"),
]
