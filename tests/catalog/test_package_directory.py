import copy

import pytest

from olmtool.catalog.ci_config import TemplateType, UpdateGraph
from olmtool.catalog.release_config import read_release_config
from olmtool.core.findings import Finding
from olmtool.rules.engine import run_rules
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import PACKAGE, SUBMISSION, Submission
from tests.support.bundles import Draft
from tests.support.mutations import STRANGERS, paths_in
from tests.support.packages import HubDraft


def test_bundles_are_ordered_by_version_and_not_by_name():
    hub = HubDraft()
    hub.bundles["1.10.0"] = Draft("1.10.0")

    assert [b.tree.name for b in hub.load().by_version] == ["1.0.0", "1.1.0", "1.2.0", "1.10.0"]


def test_a_hub_knows_its_releases_and_settings():
    hub = HubDraft()
    hub.hub_files = {f"catalogs/{name}/a/b.yaml": "" for name in ("v4.10", "v4.9", "latest")}
    hub.hub_files["config.yaml"] = {"organization": "tea", "allowed_bundle_registries": ["a.io/"]}
    loaded = hub.load().hub

    assert list(map(str, loaded.openshift_releases)) == ["v4.9", "v4.10"]
    assert loaded.config.allowed_registries == ("a.io/",)


def test_mappings_and_edges_are_read():
    hub = HubDraft()
    hub.use_fbc()
    hub.release.update(replaces="a.v1", skips=["a.v0"], skipRange="<1.0.0")
    package = hub.load()
    (mapping,), (release,) = (
        package.config.mappings,
        read_release_config(package.bundles[-1]).releases,
    )

    assert mapping[:3] == ("main.yaml", TemplateType.BASIC, ("v4.16",))
    assert release[:6] == ("main.yaml", ("Stable",), "", "a.v1", ("a.v0",), "<1.0.0")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["# café\r\n---\r\nupdateGraph: semver-mode\r\n", '{"updateGraph": "semver-mode"}']
)
def test_ci_is_read_however_it_was_saved(text, encoding):
    hub = HubDraft()
    hub.files["ci.yaml"] = text.encode(encoding)

    assert hub.load().config.update_graph is UpdateGraph.SEMVER


def test_a_setting_of_another_type_is_reported_and_never_raises():
    selection = Selection(select=["pipeline", "package"])
    hub = HubDraft()
    hub.bundles = {"1.2.0": hub.newest}
    hub.use_fbc()
    hub.exempt("check_using_fbc")
    hub.newest.files = hub.newest.contents() | {"release-config.yaml": hub.release_config}
    settings = [hub.ci, hub.release_config, hub.hub_files["config.yaml"]]
    for path in [path for path in paths_in(settings) if len(path) > 1]:
        parent = settings
        for step in path[:-1]:
            parent = parent[step]
        original = parent[path[-1]]
        for stranger in (s for s in STRANGERS if type(s) is not type(original)):
            parent[path[-1]] = copy.deepcopy(stranger)
            package = hub.load()
            (bundle,) = package.bundles
            outcomes = [
                *run_rules(PACKAGE, package, selection),
                *run_rules(SUBMISSION, Submission(bundle, bundle.csv, package), selection),
            ]

            assert any(isinstance(outcome, Finding) for outcome in outcomes), (path, stranger)
        parent[path[-1]] = original
