"""`generate install`."""

import json

import pytest
import yaml

from tests.support.bundles import PACKAGE, Draft
from tests.support.cli import olmtool

IMAGE = "registry.example.com/tea/catalog:latest"
OWN, SINGLE, MULTI, ALL = "OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces"


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(flags="", draft=None, modes=(ALL,), image=IMAGE):
        draft = draft or Draft()
        for mode, item in draft.modes.items():
            item["supported"] = mode in modes
        draft.write(tmp_path / "bundle")
        return olmtool("generate", "install", "--catalog-image", image, *flags.split())

    return run


def by_kind(result):
    assert result.code == 0, result.err
    return {item["kind"]: item for item in yaml.safe_load_all(result.out)}


def test_v0_objects_refer_to_one_another(install):
    objects = by_kind(install("--namespace tea --extract-content"))
    assert list(objects) == ["Namespace", "CatalogSource", "OperatorGroup", "Subscription"]
    source = objects["CatalogSource"]
    assert objects["Subscription"]["spec"] == {
        "name": PACKAGE,
        "channel": "stable",
        "source": source["metadata"]["name"],
        "sourceNamespace": source["metadata"]["namespace"],
        "installPlanApproval": "Automatic",
    }
    assert source["spec"]["image"] == IMAGE
    assert source["spec"]["grpcPodConfig"] == {"extractContent": {"catalogDir": "/configs"}}


@pytest.mark.parametrize(
    ("modes", "flags", "targets"),
    [
        ([OWN, ALL], "", None),
        ([OWN, SINGLE], "", ["tea"]),
        ([OWN, ALL], f"--install-mode {OWN}", ["tea"]),
        ([SINGLE], "--target-namespace a --target-namespace a", ["a"]),
        ([MULTI], "--target-namespace a --target-namespace b", ["a", "b"]),
        ([MULTI, OWN], "--target-namespace a --target-namespace tea", ["a", "tea"]),
    ],
)
def test_the_operator_group_fits_the_mode(install, modes, flags, targets):
    group = by_kind(install(f"--namespace tea {flags}", modes=modes))["OperatorGroup"]
    assert group["spec"].get("targetNamespaces") == targets


@pytest.mark.parametrize(
    ("modes", "flags", "reason"),
    [
        ([ALL], f"--install-mode {OWN}", f"does not support the install mode {OWN}"),
        ([SINGLE], "", f"{SINGLE} takes one --target-namespace"),
        ([SINGLE], "-n tea --target-namespace tea", f"install mode {OWN}"),
        ([MULTI], "-n tea --target-namespace a --target-namespace tea", "cannot watch tea"),
        ([ALL], f"--install-mode {ALL} --target-namespace a", "do not fit"),
        ([MULTI], f"--install-mode {MULTI} --target-namespace a", "two or more"),
        ([], "", "it supports none"),
        ([ALL], "--namespace Tea", "cannot be the name of a namespace"),
        ([OWN], "--namespace openshift-operators", "targets all namespaces"),
        ([OWN], "--olm v1", "OLM v1 needs AllNamespaces"),
        ([MULTI], f"--olm v1 --install-mode {MULTI}", f"no {MULTI} mode"),
        ([ALL], "--olm v1 --extract-content", "is for OLM v0"),
        ([ALL], "--olm v1 --catalog-image catalog", "needs a registry host"),
        ([ALL], "--catalog-image A//b", "not an image reference"),
        ([ALL], "missing", "does not exist"),
    ],
)
def test_what_cannot_work_is_refused(install, modes, flags, reason):
    result = install(flags, modes=modes)
    assert (result.code, result.out) == (2, "")
    assert reason in result.err


@pytest.mark.parametrize("flags", ["--existing-namespace", "-n openshift-operators"])
def test_a_namespace_never_gets_a_second_operator_group(install, flags):
    assert list(by_kind(install(flags))) == ["CatalogSource", "Subscription"]


def test_the_suggested_namespace_keeps_its_labels(install):
    draft = Draft()
    metadata = {"name": "pot", "labels": {"pod-security.kubernetes.io/enforce": "privileged"}}
    key = "operatorframework.io/suggested-namespace-template"
    draft.csv_annotations[key] = json.dumps({"metadata": metadata})
    assert by_kind(install(draft=draft))["Namespace"]["metadata"] == metadata


def test_manual_approval_pins_the_release(install):
    spec = by_kind(install("--approval manual"))["Subscription"]["spec"]
    assert (spec["installPlanApproval"], spec["startingCSV"]) == ("Manual", f"{PACKAGE}.v1.2.0")
    extension = by_kind(install("--approval Manual --olm v1"))["ClusterExtension"]
    assert extension["spec"]["source"]["catalog"]["version"] == "1.2.0"


def test_only_a_tag_is_polled(install):
    pinned = f"registry.example.com/tea/catalog@sha256:{'ab' * 32}"
    for olm in ("v0", "v1"):
        assert "poll" in install(f"--olm {olm}").out.lower()
        assert pinned in (text := install(f"--olm {olm}", image=pinned).out)
        assert "poll" not in text.lower()


def test_v1_refuses_dependencies_at_their_line(install):
    draft = Draft()
    draft.depend_on("olm.package", {"packageName": "stove", "version": ">=1.0.0"})
    result = install("--olm v1", draft)
    assert result.code == 2
    assert "requires the package stove" in result.err and "dependencies.yaml:" in result.err


def test_v1_installer_holds_what_the_bundle_needs_and_no_more(install):
    draft = Draft()
    draft.add_webhook()
    draft.add_object("NetworkPolicy", api_version="networking.k8s.io/v1")
    objects = by_kind(install("--olm v1", draft))

    def may(kind, verb, resource):
        return any(
            verb in r["verbs"] and resource in r["resources"] for r in objects[kind]["rules"]
        )

    account = objects["ServiceAccount"]["metadata"]
    assert objects["ClusterExtension"]["spec"]["serviceAccount"] == {"name": account["name"]}
    assert objects["ClusterRoleBinding"]["subjects"] == [{"kind": "ServiceAccount", **account}]
    for resource in ("customresourcedefinitions", "validatingwebhookconfigurations", "leases"):
        assert may("ClusterRole", "create", resource)
    for resource in ("deployments", "networkpolicies", "certificates"):
        assert may("Role", "create", resource) and may("ClusterRole", "watch", resource)
        assert not may("ClusterRole", "create", resource)
    assert not may("ClusterRole", "list", "secrets")
    bare = by_kind(install("--olm v1 --no-installer-account"))
    assert list(bare) == ["Namespace", "ClusterCatalog", "ClusterExtension"]


def test_v1_watches_one_namespace_only_on_request(install, tmp_path):
    result = install("--olm v1 --target-namespace a --output out.yaml", modes=[SINGLE])
    assert (result.code, result.out, "alpha feature gate" in result.err) == (0, "", True)
    *others, extension = yaml.safe_load_all((tmp_path / "out.yaml").read_text())
    assert extension["spec"]["config"]["inline"] == {"watchNamespace": "a"}
    assert {o["metadata"]["namespace"] for o in others if o["kind"] == "Role"} == {"a", PACKAGE}
