"""What a bundle cannot carry over is kept another way, or reported."""

import base64

import pytest

from tests.support.assembling import (
    Built,
    account,
    base,
    binding,
    container,
    deployment,
    manifest,
    role,
    rule,
)

HOME = {"namespace": "acme-system"}
OURS = account(namespace="acme-system")


def hook(kind):
    return {"annotations": {"helm.sh/hook": kind}}


def test_a_namesake_in_another_namespace_keeps_its_grant():
    other = account(namespace="monitoring")
    built = Built(deployment(metadata=HOME), role("a"), binding("a", other, OURS))
    assert built.shipped["a-binding"]["subjects"] == [other]
    assert built.install["clusterPermissions"][0]["rules"] == built.shipped["a"]["rules"]


@pytest.mark.parametrize(
    ("namespace", "warned"), [("system", False), ("default", False), ("old", True)]
)
def test_a_lone_subject_is_the_operator_whatever_its_namespace(namespace, warned):
    built = Built(deployment(metadata=HOME), role("a"), binding("a", account(namespace=namespace)))
    assert built.install["clusterPermissions"][0]["rules"] == [rule("a")]
    assert (built.files, bool(built.warnings)) == ({}, warned)


@pytest.mark.parametrize("kind", ["test", "pre-delete", "post-install"])
def test_rbac_that_serves_only_a_hook_is_left_out(kind):
    pod = {"template": {"spec": {"serviceAccountName": "job"}}}
    built = Built(
        deployment(),
        manifest("batch/v1", "Job", "job", hook(kind), spec=pod),
        manifest("v1", "ServiceAccount", "job"),
        role("a"),
        binding("a", account("job")),
        role("cleanup", metadata=hook("pre-delete")),
        manifest("v1", "ConfigMap", "settings", hook("pre-install")),
    )
    assert list(built.shipped) == ["settings"]
    assert "ClusterRole cleanup is left out" in built.warnings


def test_a_private_key_is_reported():
    key = base64.b64encode(b"-----BEGIN RSA PRIVATE KEY-----").decode()
    secret = manifest("v1", "Secret", "tls", data={"tls.key": key, "tls.crt": "x"})
    assert "private key (tls.key)" in Built(deployment(), secret).warnings


@pytest.mark.parametrize(
    ("settings", "warned"),
    [
        ({"env": {"POD_NAMESPACE": "acme-system"}}, True),
        ({"args": ["--namespace", "acme-system"]}, True),
        ({"args": ["--url=https://db.acme-system.svc"]}, True),
        ({"env": {"WATCH_NAMESPACE": "acme-system", "NAME": "acme-system"}}, False),
    ],
)
def test_a_fixed_namespace_is_reported(settings, warned):
    built = Built(deployment(metadata=HOME, containers=[container(**settings)]))
    assert ("stays fixed" in built.warnings) == warned


def test_moves_between_namespaces_are_reported():
    there = {"namespace": "ingress"}
    bound = binding("a", OURS, kind="RoleBinding", metadata=there)
    assert "the namespace ingress" in Built(deployment(), role("a"), bound).warnings
    assert "installs both" in Built(deployment(metadata=HOME), deployment("b", there)).warnings


@pytest.mark.parametrize(("granted", "warned"), [("a", True), ("pods", False), ("*", False)])
def test_base_rules_are_reported_unless_the_manifests_grant_them(granted, warned):
    grants = [{"serviceAccountName": "acme", "rules": [rule("pods")]}]
    written = base(install={"spec": {"clusterPermissions": grants}})
    built = Built(written, deployment(), role("a", rules=[rule(granted)]), binding("a"))
    assert ("on pods are dropped" in built.warnings) == warned


def test_two_roles_of_one_name_are_reported():
    built = Built(deployment(), role("a"), role("a", rules=[rule("b")]), binding("a"))
    assert "more than one ClusterRole a" in built.warnings


@pytest.mark.parametrize(("kind", "field"), [("ConfigMap", "data"), ("Secret", "stringData")])
def test_data_is_text_as_typed(kind, field):
    text = f"apiVersion: v1\nkind: {kind}\nmetadata: {{name: c}}\n"
    text += f"{field}: {{a: 80, b: 1.10, c: yes}}\n"
    assert Built(deployment(), text).shipped["c"][field] == {"a": "80", "b": "1.10", "c": "yes"}
