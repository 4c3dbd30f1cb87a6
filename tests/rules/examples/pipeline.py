from functools import partial

from tests.rules import harness
from tests.rules.harness import both, every_rule, fails, passes, rename, skips
from tests.support.bundles import CSV_FILE, KEY
from tests.support.packages import HubDraft, check_package

CI = "pipeline/ci-config-invalid"
DIRECTORY = "pipeline/version-directory-mismatch"
INCONSISTENT = "pipeline/package-name-inconsistent"
LEGACY = "package/manifest-invalid"
MISMATCH = "pipeline/package-name-mismatch"
MODE = "pipeline/update-graph-mode"
RECOMMENDED = "pipeline/field-recommended"
RELEASE = "pipeline/release-config-invalid"
REQUIRED = "pipeline/field-required"
STRAY = "package/directory-not-bundle"
VERSIONS = "pipeline/openshift-versions-invalid"
VERSIONS_KEY = "com.redhat.openshift.versions"
MANIFEST = {"packageName": "kettle-operator", "channels": []}


def run_on_package(change, directory):
    hub = HubDraft()
    change(hub)
    return list(check_package(hub.load(), every_rule()))


hub_fails = partial(harness.fails, run=run_on_package)
hub_warns = partial(hub_fails, severity="warning")
hub_passes = partial(harness.passes, run=run_on_package)
hub_skips = partial(harness.skips, run=run_on_package)


def spec(**fields):
    return lambda b: b.spec.update(fields)


def annotated(**annotations):
    return lambda b: b.csv_annotations.update(annotations)


def csv_named(name):
    return lambda b: b.csv["metadata"].update(name=name)


def in_package(name):
    return lambda b: b.annotations.update({f"{KEY}package.v1": name})


def releases(text):
    return lambda b: b.annotations.update({VERSIONS_KEY: text})


def newest(change):
    return lambda h: change(h.newest)


def fbc(*changes, kind="olm.template.basic"):
    return both(lambda h: h.use_fbc(kind), *changes)


def release(**fields):
    return lambda h: h.release.update(fields)


def put(path, content):
    return lambda h: h.files.update({path: content})


def only_bundle(hub):
    hub.bundles = {"1.2.0": hub.newest}


def moved(hub):
    hub.name = "kettle"


def two_renamed(hub):
    hub.bundles["1.1.0"].csv["metadata"]["name"] = "urn.v1.1.0"
    hub.newest.csv["metadata"]["name"] = "pot.v1.2.0"


def catalog_with(name):
    return lambda h: h.hub_files.update({"catalogs/v4.16/kettle-operator/a.yaml": {"name": name}})


def policy(api_version):
    return lambda b: b.add_object(
        "NetworkPolicy", api_version=api_version, spec={"podSelector": {}}
    )


def mapped_twice(hub):
    hub.fbc["catalog_mapping"].append({**hub.mapping, "template_name": "other.yaml"})


def icon(data):
    return lambda b: b.spec["icon"][0].update(base64data=data)


RETIRED = release(template_name="old.yaml")

EXAMPLES = [
    fails(REQUIRED, spec(description="Boils."), "20 characters", at="Boils."),
    fails(REQUIRED, spec(displayName="K"), "3 characters"),
    fails(REQUIRED, spec(maintainers=[]), "spec.maintainers"),
    fails(REQUIRED, lambda b: b.spec.pop("links"), "spec.links"),
    fails(REQUIRED, icon("data:image/png;base64,AAAA"), "not base64"),
    passes(REQUIRED, icon("AAAA\n  BBBB\n")),
    passes(REQUIRED, lambda b: b.spec.pop("provider")),
    skips(REQUIRED, spec(links="here"), "wrong type", also=("csv/decode-failed",)),
    fails(RECOMMENDED, lambda b: b.csv_annotations.pop("capabilities"), "Basic Install"),
    fails(RECOMMENDED, annotated(createdAt="05/01/2024"), "ISO 8601", at="createdAt"),
    fails(RECOMMENDED, annotated(repository="example.com/tea"), "URL"),
    fails(RECOMMENDED, annotated(categories="Security, Observability"), "is valid"),
    passes(RECOMMENDED, annotated(categories="Drivers and plugins", capabilities="Some")),
    passes(RECOMMENDED, annotated(createdAt="2024-05-01 12:00:00")),
    fails("pipeline/network-policy", policy("networking.k8s.io/v1"), at="NetworkPolicy"),
    fails("pipeline/csv-file-name", lambda b: b.move(CSV_FILE, "manifests/csv.yaml"), "rename"),
    fails(VERSIONS, lambda b: b.annotations.pop(VERSIONS_KEY), f"{VERSIONS_KEY}: v4.15"),
    fails(VERSIONS, releases("v4.12-v4.16"), "start the releases at v4.15", at="v4.12"),
    fails(VERSIONS, spec(minKubeVersion="1.28.3"), "to 1.28.0"),
    fails(VERSIONS, releases(">=4.15"), "selects no"),
    fails(VERSIONS, releases("v4.15,v4.16"), "comma", severity="warning"),
    passes(VERSIONS, both(releases("=v4.20"), spec(minKubeVersion="1.33.0"))),
    passes(
        VERSIONS,
        both(releases("v4.12"), lambda b: rename(b.spec, "minKubeVersion", "MinKubeVersion")),
        also=("csv/unknown-field",),
    ),
    hub_passes(VERSIONS, fbc(newest(releases("v4.12")))),
    fails(MISMATCH, in_package("kettle"), "`kettle-operator`", severity="warning"),
    fails(MISMATCH, csv_named("kettle-operator"), "no dot"),
    hub_fails(MISMATCH, both(only_bundle, moved), "directory is `kettle`"),
    hub_warns(MISMATCH, moved, "already published", count=3),
    hub_skips(MISMATCH, both(moved, lambda h: h.exempt("check_operator_name")), "exempts"),
    hub_warns(MISMATCH, both(moved, lambda h: h.exempt("check_operator_name", "ttle")), count=3),
    hub_passes(MISMATCH, newest(in_package("kettle"))),
    hub_fails(INCONSISTENT, newest(in_package("kettle")), "2 other bundles", at="package.v1"),
    hub_fails(INCONSISTENT, two_renamed, "another bundle", count=2),
    hub_warns(INCONSISTENT, fbc(two_renamed), count=2),
    hub_passes(INCONSISTENT, moved),
    hub_fails(DIRECTORY, lambda h: rename(h.bundles, "1.2.0", "v1.2.0"), "to `1.2.0`"),
    hub_fails(DIRECTORY, lambda h: rename(h.bundles, "1.2.0", "1.3.0"), "correct the version"),
    hub_passes(DIRECTORY, only_bundle),
    hub_warns(MODE, lambda h: h.files.clear(), "no ci.yaml"),
    hub_warns(MODE, lambda h: rename(h.ci, "updateGraph", "upgradeGraph"), "rename"),
    hub_fails(MODE, lambda h: h.ci.update(updateGraph="semver"), "semver-mode", at="semver"),
    hub_fails(MODE, lambda h: h.ci.update(updateGraph="semver-skippatch"), "not supported"),
    hub_skips(MODE, put("ci.yaml", "a: ["), "could not be read"),
    hub_passes(MODE, fbc()),
    hub_fails("pipeline/update-graph-with-fbc", lambda h: h.ci.update(fbc={"enabled": True})),
    hub_passes("pipeline/update-graph-with-fbc", lambda h: h.ci.update(fbc={"enabled": False})),
    hub_fails("pipeline/not-using-fbc", both()),
    hub_passes("pipeline/not-using-fbc", fbc()),
    hub_fails(CI, put("ci.yaml", "# nothing\n"), "is empty"),
    hub_fails(CI, put("ci.yaml", "merge: true\n---\nreviewers: [a]\n"), "second document"),
    hub_fails(CI, lambda h: h.ci.update(reviewers=None), "must be a list"),
    hub_fails(CI, lambda h: h.ci.update(reviewers=[]), "empty list"),
    hub_warns(CI, lambda h: rename(h.ci, "reviewers", "Reviewers"), "ignores"),
    hub_fails(CI, fbc(lambda h: h.fbc.update(enabled="true")), "remove the quotes"),
    hub_fails(CI, fbc(lambda h: h.fbc.update(colour="red")), "refuses", at="colour"),
    hub_fails(CI, fbc(lambda h: rename(h.mapping, "catalog_names", "catalogs_names")), "rename"),
    hub_fails(CI, fbc(kind="semver"), "`olm.semver`"),
    hub_fails(CI, fbc(mapped_twice), "main.yaml and other.yaml"),
    hub_passes(CI, put("ci.yaml", {"addReviewers": True, "team": "tea"})),
    hub_passes(CI, fbc()),
    hub_fails(RELEASE, fbc(lambda h: h.fbc.update(enabled=False)), "fbc.enabled"),
    hub_fails(RELEASE, fbc(lambda h: h.release.pop("channels")), "is missing"),
    hub_fails(RELEASE, fbc(lambda h: h.release_config.update(replaces="a.v1")), "refuses"),
    hub_fails(RELEASE, fbc(release(channels=["a", "a"])), "twice"),
    hub_fails(RELEASE, fbc(release(defaultChannel="fast")), "not among"),
    hub_fails(RELEASE, fbc(release(skipRange="^1.0.0")), "not a version range"),
    hub_warns(RELEASE, fbc(release(replace="a.v1")), "`replaces`"),
    hub_fails(RELEASE, fbc(release(channels=["stable"]), kind="olm.semver"), "`Stable`"),
    hub_warns(RELEASE, fbc(release(replaces="a.v1"), kind="olm.semver"), "its own edges"),
    hub_fails(RELEASE, fbc(RETIRED, catalog_with("kettle-operator.v1.2.0-rc.1")), "old.yaml"),
    hub_passes(RELEASE, fbc(RETIRED, catalog_with("kettle-operator.v1.2.0"))),
    skips(
        RELEASE,
        lambda b: b.put(
            "release-config.yaml",
            {"catalog_templates": [{"template_name": "a", "channels": ["b"]}]},
        ),
        "stands alone",
    ),
    hub_fails("pipeline/hub-config-invalid", lambda h: h.exempt("a", "(kettle"), "regular"),
    hub_passes("pipeline/hub-config-invalid", lambda h: h.exempt("DeployableByOLM")),
    hub_fails(STRAY, lambda h: rename(h.bundles, "1.2.0", "1.2.0/bundle"), "`1.2.0/bundle` up"),
    hub_fails(STRAY, put("1.3.0/README.md", "Soon"), "neither checked"),
    hub_fails(STRAY, put("next/a.clusterserviceversion.yaml", "{}"), "move the manifests"),
    hub_fails(STRAY, lambda h: rename(h.bundles, "1.0.0", "1.2.0/bundle"), "inside a bundle"),
    hub_passes(STRAY, put("catalog-templates/main.yaml", "{}")),
    hub_fails(
        LEGACY,
        both(put("k.package.yaml", MANIFEST), put("0.9.0/k.clusterserviceversion.yaml", "{}")),
        "pkgman-to-bundle",
    ),
    hub_warns(LEGACY, put("package.yaml", MANIFEST), "delete it"),
    hub_passes(LEGACY, put("package.yaml", {"schema": "olm.package"})),
]
