from functools import partial

from olmtool.core.platform import Platform
from tests.rules.examples.csv import annotated, named, spec
from tests.rules.harness import both, fails, passes, run_on_bundle, skips
from tests.support.bundles import KEY

REQUESTS = "practice/resource-requests-missing"
CRD_WRITE = "practice/crd-write-permission"
OWN_CATEGORIES = partial(run_on_bundle, platform=Platform(categories=("Beverages",)))
ICON = {"base64data": "AAAA", "mediatype": "image/png"}


def email(address):
    return spec(maintainers=[{"name": "Maintainers", "email": address}])


def link(url):
    return spec(links=[{"name": "Docs", "url": url}])


def resources(**fields):
    return lambda b: b.container.update(resources=fields)


def granted(group, resource, *verbs):
    rule = {"apiGroups": [group], "resources": [resource], "verbs": list(verbs)}
    return lambda b: b.install["clusterPermissions"][0]["rules"].append(dict(rule))


def on_crds(*verbs):
    return granted("apiextensions.k8s.io", "customresourcedefinitions", *verbs)


def channels(listed):
    return lambda b: b.annotations.update({f"{KEY}channels.v1": listed})


def versioned(version):
    return both(spec(version=version), named(f"kettle-operator.v{version}"))


EXAMPLES = [
    fails("hub/provider-missing", spec(provider={"name": " "})),
    fails("hub/provider-missing", lambda b: b.spec.pop("provider")),
    skips("hub/provider-missing", spec(provider="Tea"), also=("csv/decode-failed",)),
    fails("hub/maintainer-invalid", spec(maintainers=[{}]), "no `name` and no `email`"),
    fails("hub/maintainer-invalid", email("a@example.com, b@example.com"), at="email:"),
    passes("hub/maintainer-invalid", email("Tea Team <tea@example.com>")),
    passes("hub/maintainer-invalid", spec(maintainers=[])),
    fails("hub/link-invalid", spec(links=[{"name": "Docs"}]), "no `url`"),
    fails("hub/link-invalid", link("example.com"), "scheme", at="url:"),
    fails("hub/link-invalid", link("https://example.com/docs\n"), "line break"),
    passes("hub/link-invalid", link("mailto:tea@example.com")),
    fails("hub/version-missing", versioned("0.0.0"), "placeholder", at="version:"),
    passes("hub/version-missing", versioned("0.0.0-rc.1")),
    fails("hub/icon-missing", lambda b: b.spec.pop("icon")),
    fails("hub/icon-missing", spec(icon=[])),
    fails("hub/icon-invalid", spec(icon=[ICON, dict(ICON)]), "2 icons"),
    fails("hub/icon-invalid", spec(icon=[{"base64data": "", "mediatype": ""}]), "base64data"),
    fails("hub/icon-invalid", spec(icon=[{**ICON, "mediatype": "image/jpg"}]), "image/jpeg"),
    fails("hub/capabilities-invalid", annotated("capabilities", "Autopilot"), "`Auto Pilot`"),
    fails(
        "hub/capabilities-invalid",
        annotated("capabilities", "Basic Install, Deep Insights"),
        "only `Deep Insights`",
    ),
    passes("hub/capabilities-invalid", lambda b: b.csv_annotations.pop("capabilities")),
    fails("hub/category-invalid", annotated("categories", "Storage, Databases"), "`Database`"),
    fails("hub/category-invalid", annotated("categories", "Storage,"), "stray comma"),
    passes("hub/category-invalid", annotated("categories", "Storage , Big Data")),
    fails("hub/category-invalid", lambda b: None, "Beverages", run=OWN_CATEGORIES),
    passes("hub/category-invalid", annotated("categories", "Beverages"), run=OWN_CATEGORIES),
    fails("practice/no-deployments", lambda b: b.install.update(deployments=[])),
    fails(REQUESTS, lambda b: b.container.pop("resources"), "cpu or memory", at="name: manager"),
    fails(REQUESTS, resources(requests={}), "cpu or memory"),
    fails(REQUESTS, resources(limits={"cpu": "1", "memory": "1Gi"}), "cpu or memory"),
    fails(REQUESTS, resources(requests={"cpu": "1"}), "request for memory"),
    passes(REQUESTS, resources(requests={"cpu": "1"}, limits={"memory": "1Gi"})),
    fails("practice/crd-description-missing", lambda b: b.owned[0].pop("description"), "Kettle"),
    fails(CRD_WRITE, both(on_crds("create"), on_crds("patch")), "one more"),
    fails(CRD_WRITE, granted("*", "customresourcedefinitions", "create")),
    passes(CRD_WRITE, on_crds("get", "list")),
    fails("practice/name-not-semver", named("kettle-operator.vnext"), "kettle-operator.v1.2.0"),
    passes("practice/name-not-semver", versioned("1.2.0-rc.1")),
    fails("practice/name-convention", named("kettle-operator.1.2.0"), at="name:"),
    passes("practice/name-convention", named("kettle.vault.v1.2.0")),
    passes("practice/name-convention", both(spec(release="2"), named("kettle-operator-v1.2.0-2"))),
    fails("practice/channel-naming", channels("stable,alpha"), "alpha", at="channels"),
    passes("practice/channel-naming", channels("stable,fast-v1")),
]
