from tests.rules.harness import both, fails, passes, rename
from tests.support.bundles import CSV_FILE

CSV = "csv/decode-failed"
CRD = "crd/decode-failed"
UNKNOWN = "csv/unknown-field"


def litres(**keywords):
    return lambda b: b.spec_schema["properties"]["litres"].update(keywords)


EXAMPLES = [
    fails(
        CSV,
        lambda b: b.modes["AllNamespaces"].update(supported="true"),
        "remove the quotes",
        at="supported",
    ),
    fails(CSV, lambda b: b.deployment["spec"].update(replicas="1"), at="replicas"),
    fails(CSV, lambda b: b.container["ports"][0].update(containerPort=2**31), "32-bit"),
    fails(CSV, lambda b: b.container["resources"]["requests"].update(memory="64MB"), "quantity"),
    fails(CSV, lambda b: b.spec.update(icon=b.spec["icon"][0]), "item of a list"),
    fails(CSV, lambda b: b.spec.update(version=1.2), 'write "1.2"'),
    fails(CSV, lambda b: b.spec.update(version=None), "is empty"),
    fails(CSV, lambda b: b.spec.update(version="latest"), at="latest"),
    fails(CSV, lambda b: b.spec.update(release="01"), "spec.release"),
    fails(CSV, lambda b: b.spec.update(Skips="a"), at="Skips", also=[UNKNOWN]),
    fails(CSV, lambda b: b.csv_annotations.update({"alm-examples": []}), "must be a string"),
    fails(
        CSV,
        both(lambda b: b.spec.update(maturity=1), lambda b: b.move(CSV_FILE, "manifests/csv.json")),
        at="maturity",
    ),
    passes(
        CSV,
        lambda b: b.spec.update(maturity=1, skips=None, version="v1.2", colour="red"),
        also=["csv/non-string-scalar", "csv/version-not-strict", UNKNOWN],
    ),
    fails(CSV, lambda b: b.container["livenessProbe"].update(periodSeconds="5"), "quotes"),
    fails(CSV, lambda b: b.pod.update(securityContext={"runAsNonRoot": "true"}), "quotes"),
    fails(CSV, lambda b: b.pod.update(volumes=[{"name": "a", "emptyDir": []}]), "a mapping"),
    passes(CSV, lambda b: b.rewrite(CSV_FILE, lambda t: t.replace("replicas: 1", "replicas: 1.0"))),
    passes(CSV, lambda b: b.container["resources"]["requests"].update(cpu=0.5, memory="1e9")),
    passes(
        CSV,
        lambda b: b.owned[0]["specDescriptors"][0].update(value={"any": ["thing"]}),
        also=["csv/rejected-by-api-server"],
    ),
    fails(CRD, litres(required=True), "parent's `required`", at="required: true"),
    fails(CRD, litres(items={"anyOf": [{"maximum": "9"}]}), "items.anyOf[0].maximum"),
    fails(CRD, lambda b: b.crd["spec"].update(versions="v1"), "must be a list"),
    passes(CRD, lambda b: rename(b.crd["spec"], "versions", "Versions")),
    passes(CRD, lambda b: b.spec_schema["properties"].update(required={"type": "boolean"})),
    fails("crd/api-version-unsupported", lambda b: b.crd.update(apiVersion="v1"), at="apiVersion"),
]
