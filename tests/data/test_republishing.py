"""Take a real package's newest release out of the hub, and publish it again."""

import shutil

import pytest

from olmtool.bundle.model import Bundle
from olmtool.catalog.package_directory import PackageDirectory
from olmtool.catalog.release_config import RELEASE_CONFIG_FILE, read_release_config
from olmtool.core.tree import DiskTree, MemoryTree, read_file
from olmtool.core.versions import parse_tolerant_version
from olmtool.core.yaml.writer import dump_yaml
from tests.support.cli import olmtool
from tests.support.hubs import commit_all, git, isolate_git
from tests.support.outside import FULL, unpacked

QUICK = [
    "ack-s3vectors-controller",
    "cat-facts-operator",
    "virt-git-sync",
    "odf-node-recovery-operator",
    "visionone-containersecurity",
]
OTHERS = [
    "ack-bedrock-controller",
    "ack-ecrpublic-controller",
    "ack-ram-controller",
    "ack-s3control-controller",
    "ack-ssm-controller",
    "ack-codeartifact-controller",
    "project-onboarding-operator",
    "fqdn-egress-operator",
    "mercury-operator",
    "camel-monitor-operator",
    "openshift-qiskit-operator",
    "eventing-kogito",
    "jhipster-online-operator",
    "gitwebhook-operator",
    "tf-controller",
    "community-trivy-operator",
    "apicurito",
    "sap-commerce-operator",
    "dns-operator",
    "prometheus-exporter-operator",
    "ack-lambdamicrovms-controller",
    "registry-operator",
    "openstack-lightspeed-operator",
    "kubevirt-wol",
    "shipwright-operator",
    "jumpstarter-operator",
    "kubernaut-operator",
    "layer7-operator",
]
PACKAGES = QUICK + OTHERS if FULL else QUICK
# Model-labelled: each refusal was read, and is a fault of the bundle.
REFUSED = {
    "mercury-operator": "pipeline/field-required",
    "tf-controller": "pipeline/field-required",
    "eventing-kogito": "bundle/metadata-unparseable",
    "community-trivy-operator": "bundle/multiple-documents",
    "sap-commerce-operator": "pipeline/openshift-versions-invalid",
    "jhipster-online-operator": "graph/removed-version-stranded",
    "registry-operator": "graph/removed-version-stranded",
    "dns-operator": "upgrade/crd-dropped",
    "prometheus-exporter-operator": "crd/unknown-field-constrained",
    "openstack-lightspeed-operator": "crd/property-removed",
    "layer7-operator": "crd/property-removed",
    "fqdn-egress-operator": "crd/property-removed",
    "odf-node-recovery-operator": "upgrade/selector-changed",
}
# Nothing says which of a semver template's channels a first release in `alpha` is for.
BRINGS_ITS_RELEASE_CONFIG = {"kubevirt-wol"}


def without(name, version, value):
    """A catalog's or a template's data, less every mention of one bundle."""

    def is_it(item):
        if not isinstance(item, dict):
            return False
        image = str(item.get("image", item.get("Image", "")))
        return item.get("name") == name or image.endswith((f":{version}", f":v{version}"))

    if isinstance(value, dict):
        return {key: without(name, version, item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    kept = (without(name, version, item) for item in value if not is_it(item))
    return [item for item in kept if not (isinstance(item, dict) and item.get("entries") == [])]


def hub_without_newest(package, hub, bundle):
    real, own = unpacked("hub"), hub / "operators" / package
    shutil.copytree(real / "operators" / package, own)
    shutil.copy(real / "config.yaml", hub)
    versions = [path.parent for path in own.glob("*/manifests")]
    newest = max(versions, key=lambda path: parse_tolerant_version(path.name))
    shutil.move(newest, bundle)
    name = Bundle(DiskTree(bundle)).name
    for catalog in (real / "catalogs").iterdir():
        (hub / "catalogs" / catalog.name).mkdir(parents=True)
        (hub / "catalogs" / catalog.name / ".keep").touch()
        if (catalog / package).is_dir():
            shutil.copytree(catalog / package, hub / "catalogs" / catalog.name / package)
    for path in [*hub.glob("catalogs/*/*/*.yaml"), *own.glob("catalog-templates/*.yaml")]:
        documents = without(name, newest.name, [d.value for d in read_file(path).documents])
        path.write_text("---\n".join(map(dump_yaml, documents)))
    commit_all(hub)
    return newest.relative_to(hub).as_posix()


def edges(config):
    items = read_release_config(Bundle(MemoryTree({RELEASE_CONFIG_FILE: config}, "."))).releases
    return {(i.template, channel, i.replaces) for i in items for channel in i.channels}


@pytest.mark.parametrize("package", PACKAGES)
def test_the_same_files_come_back(package, tmp_path, monkeypatch):
    isolate_git(tmp_path, monkeypatch)
    hub, bundle = tmp_path / "hub", tmp_path / "bundle"
    path = hub_without_newest(package, hub, bundle)
    expected = {name: (bundle / name).read_bytes() for name in DiskTree(bundle).walk()}
    if package not in BRINGS_ITS_RELEASE_CONFIG:
        (bundle / RELEASE_CONFIG_FILE).unlink(missing_ok=True)

    result = olmtool("publish", "openshift", bundle, "--repo", hub, "--no-push")

    branches = git(hub, "branch", "--list", "olmtool/*")
    if package in REFUSED:
        assert (result.code, branches) == (1, "")
        assert f"error[{REFUSED[package]}]" in result.out
        return
    assert result.code == 0, result.out + result.err
    git(hub, "switch", "-q", branches)
    added = git(hub, "diff", "--name-only", "main").splitlines()
    found = {name.removeprefix(f"{path}/"): (hub / name).read_bytes() for name in added}
    written, theirs = (files.pop(RELEASE_CONFIG_FILE, None) for files in (found, expected))
    assert found == expected
    assert bool(written) == PackageDirectory(DiskTree(hub / "operators" / package)).config.uses_fbc
    if theirs:
        assert edges(written) == edges(theirs)
