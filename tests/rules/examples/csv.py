from tests.rules.harness import both, fails, passes, rename
from tests.support.bundles import CRD_NAME

REQUIRED = "csv/required-field-missing"
CONVERSION = "csv/conversion-requires-all-namespaces"
SPELLING = "csv/annotation-wrong-case"
RELEASE = "csv/release-name-mismatch"


def named(name):
    return lambda b: b.csv["metadata"].update(name=name)


def spec(**fields):
    return lambda b: b.spec.update(fields)


def annotated(key, value="<1.2.0"):
    return lambda b: b.csv_annotations.update({key: value})


def converting(b):
    b.add_webhook(type="ConversionWebhook", conversionCRDs=[CRD_NAME], rules=None)


EXAMPLES = [
    fails("csv/name-invalid", named("kettle-operator.v1.2.0+1"), "'+'", at="name:"),
    fails("csv/name-invalid", named("k" * 57 + ".v1.2.0"), "64 characters"),
    fails("csv/replaces-invalid", spec(replaces="Kettle.v1.1.0"), "'K'"),
    passes("csv/replaces-invalid", spec(replaces="")),
    fails(REQUIRED, lambda b: b.spec.pop("displayName"), "spec.displayName"),
    fails(REQUIRED, lambda b: b.csv.pop("spec"), "`spec`"),
    fails(REQUIRED, lambda b: b.csv.pop("metadata"), "`metadata`"),
    fails(REQUIRED, lambda b: b.spec.pop("install"), "`spec.install`"),
    fails(REQUIRED, lambda b: b.install.pop("deployments"), "deployments"),
    passes(REQUIRED, lambda b: b.install.update(deployments=[])),
    passes(
        REQUIRED, lambda b: rename(b.spec, "displayName", "displayname"), also=["csv/unknown-field"]
    ),
    fails("csv/install-modes-missing", spec(installModes=[])),
    fails(
        "csv/install-modes-none-supported",
        lambda b: b.modes["AllNamespaces"].update(supported=False),
    ),
    fails(
        "csv/install-mode-duplicate",
        lambda b: b.modes["MultiNamespace"].update(type="OwnNamespace"),
        "OwnNamespace",
    ),
    fails(
        CONVERSION,
        both(converting, lambda b: b.modes["OwnNamespace"].update(supported=True)),
        "supports OwnNamespace",
        at="supported: true",
    ),
    passes(CONVERSION, converting),
    fails("csv/min-kube-version-missing", spec(minKubeVersion=" ")),
    fails("csv/min-kube-version-invalid", spec(minKubeVersion="v1.25.0"), "write 1.25.0"),
    fails("csv/min-kube-version-invalid", spec(minKubeVersion=1.25), "write 1.25.0"),
    fails(SPELLING, annotated("olm.skiprange"), "`olm.skipRange`", at="olm.skiprange"),
    fails(SPELLING, annotated("olm.skip-ranges"), "`olm.skipRange`", severity="warning"),
    passes(SPELLING, both(annotated("olm.skipRange"), annotated("example.com/skipRange"))),
    fails("csv/properties-annotation", annotated("olm.properties", "[]")),
    fails("csv/related-image-invalid", spec(relatedImages=[{"name": "a"}]), "has no image"),
    fails("csv/related-image-invalid", spec(relatedImages=[{"image": "a.io/B:1"}]), at="a.io/B:1"),
    fails(RELEASE, spec(release="2"), "name it kettle-operator-v1.2.0-2"),
    fails(
        RELEASE,
        both(
            spec(release="2"),
            named("kettle-operator-v1.2.0-2"),
            annotated("olm.substitutesFor", "a"),
        ),
        "both",
    ),
    passes(RELEASE, both(spec(release="2"), named("kettle-operator-v1.2.0-2"))),
]
