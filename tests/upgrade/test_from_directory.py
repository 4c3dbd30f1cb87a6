import pytest

from olmtool.catalog.ci_config import CiConfig
from olmtool.core.document import SourceFile
from olmtool.core.openshift import OpenShiftRelease
from olmtool.upgrade.from_directory import bundle_entry, bundle_release, directory_upgrades
from olmtool.upgrade.model import Mode
from tests.support.bundles import CRD_FILE, CSV_FILE, KEY, PACKAGE, Draft

SEMVER = "updateGraph: semver-mode"


def bundle(version, replaces=None, skips=(), channels="stable", default="", openshift=""):
    draft = Draft(version)
    draft.csv["metadata"]["name"] = version
    draft.spec.update(replaces=replaces, skips=list(skips))
    draft.annotations[f"{KEY}channels.v1"] = channels
    draft.annotations[f"{KEY}channel.default.v1"] = default
    draft.annotations["com.redhat.openshift.versions"] = openshift
    return draft.load()


def build(*bundles, ci=None, minors=()):
    config = CiConfig(SourceFile("ci.yaml", ci.encode())) if ci else None
    return directory_upgrades(bundles, config, PACKAGE, [OpenShiftRelease(4, m) for m in minors])


def edges(upgrades, channel=0):
    return [entry[:3] for entry in upgrades.graph.channels[channel].entries]


def minors_of(found):
    return [[release.minor for release in upgrades.graph.openshift] for upgrades in found]


def test_replaces_mode_keeps_the_chain_and_its_skips_as_leaves():
    (found,) = build(
        bundle("3.0.0", "1.0.0", ["2.0.0", "9.0.0"]),
        bundle("2.0.0", "1.5.0"),
        bundle("1.5.0", "1.0.0"),
        bundle("1.0.0", channels="old"),
    )

    assert found.graph.mode is Mode.REPLACES
    assert edges(found, 1) == [
        ("1.0.0", "", ()),
        ("2.0.0", "", ()),
        ("3.0.0", "1.0.0", ("2.0.0", "9.0.0")),
    ]
    assert [release.name for release in found.graph.channels[1].former] == ["1.5.0"]


def test_a_cycle_is_kept_for_the_rules_to_find():
    (found,) = build(bundle("1.0.0", "2.0.0"), bundle("2.0.0", "1.0.0"))

    assert edges(found) == [("1.0.0", "2.0.0", ()), ("2.0.0", "1.0.0", ())]


def test_build_metadata_decides_the_head():
    (found,) = build(bundle("1.0.0+10"), bundle("1.0.0+2"))

    assert edges(found) == [("1.0.0+10", "", ())]


def test_semver_mode_splices_a_backport_in_and_ignores_the_csvs_edges():
    (found,) = build(
        bundle("1.10.0", "1.0.0", ["1.9.0"]), bundle("1.0.0"), bundle("1.9.0"), ci=SEMVER
    )

    assert edges(found) == [("1.0.0", "", ()), ("1.9.0", "1.0.0", ()), ("1.10.0", "1.9.0", ())]


@pytest.mark.parametrize(
    ("declared", "channels", "expected"),
    [(("a", "b", ""), "a,b", "b"), (("", "", ""), "a", "a"), (("", "", ""), "a,b", "")],
)
def test_the_highest_bundle_that_declares_a_default_channel_wins(declared, channels, expected):
    bundles = [bundle(f"{n}.0.0", channels=channels, default=d) for n, d in enumerate(declared)]

    assert build(*bundles, ci=SEMVER)[0].graph.default_channel == expected


@pytest.mark.parametrize("ci", ["fbc: {enabled: true}", "updateGraph: semver-skippatch", "a: ["])
def test_no_graph_is_guessed(ci):
    assert build(bundle("1.0.0"), ci=ci) == []


def test_openshift_releases_with_the_same_bundles_share_a_graph():
    bundles = bundle("1.0.0", openshift="v4.12-v4.15"), bundle("2.0.0", "1.0.0", openshift="v4.14")
    found = build(*bundles)

    assert minors_of(found) == [[12, 13], [14, 15], [16]]
    assert [upgrades.before for upgrades in found] == [None, found[0].graph, found[1].graph]
    assert minors_of(build(*bundles, minors=(15, 16, 17))) == [[15], [16, 17]]
    assert minors_of(build(*bundles, minors=(14, 15))) == [[]]


def test_a_chain_is_cut_where_a_catalog_lacks_the_replaced_bundle():
    last = build(bundle("1.0.0", openshift="=v4.12"), bundle("2.0.0", "1.0.0"))[-1]

    assert edges(last) == [("2.0.0", "1.0.0", ())]
    assert "1.0.0" in last.graph.releases
    assert not last.graph.channels[0].former


def test_no_cluster_arrives_from_a_release_without_the_package():
    found = build(bundle("1.0.0", openshift="=v4.12"), bundle("2.0.0", openshift="v4.14"))

    assert [upgrades.before for upgrades in found] == [None, None]


def test_a_package_for_none_of_the_given_releases_still_has_its_graph():
    (found,) = build(bundle("1.0.0", openshift="v4.6-v4.8"), minors=(16,))

    assert edges(found) == [("1.0.0", "", ())]


@pytest.mark.parametrize(("kind", "expected"), [("olm.package", True), ("olm.label", False)])
def test_dependencies_are_noticed(kind, expected):
    draft = Draft()
    draft.depend_on(kind, {})

    assert bundle_release(draft.load()).has_dependencies is expected


def test_a_bundle_without_a_csv_is_no_release():
    draft = Draft()
    draft.remove(CSV_FILE)

    assert bundle_release(draft.load()) is None
    assert bundle_entry(draft.load()).name == ""
    assert build(draft.load()) == []


def test_crds_are_never_parsed():
    draft = Draft()
    draft.crd["metadata"]["labels"] = {"shared": "with-no-other-test"}
    loaded = draft.load()
    build(loaded)

    parsed = [file.path for file in loaded.manifest_files if file.shared.is_parsed]
    assert f"bundle/{CSV_FILE}" in parsed
    assert f"bundle/{CRD_FILE}" not in parsed
