"""What repeats an image or depends on a volume stays true after `--image` and patches."""

import pytest

from olmtool.core.errors import UsageError
from tests.support.assembling import Built, base, container, deployment, documents, manifest

OLD, NEW, DB = "example.com/acme:v1", "example.com/acme:v2", "example.com/db:1"
POD = "/spec/install/spec/deployments/0/spec/template/spec"
CERTIFICATE = manifest("cert-manager.io/v1", "Certificate", "c", spec={"secretName": "tls"})


def operator(image=OLD, **fields):
    return deployment(containers=[container(image=image, **fields)])


def patch(op, path, value=None):
    return documents([{"op": op, "path": path, "value": value}])


def related(built):
    return {entry["name"]: entry["image"] for entry in built.spec.get("relatedImages", ())}


def test_a_manager_in_another_deployment_is_not_taken_for_the_operator():
    own = deployment(containers=[container("operator", OLD)])
    web = deployment("web", containers=[container("manager", DB)])
    with pytest.raises(UsageError, match="cannot tell") as refusal:
        Built(own, web, images=[(None, "other.example/acme:v2")])
    assert "acme/operator, web/manager" in refusal.value.help
    for agreeing in (
        Built(own, web, images=[(None, NEW)]),
        Built(own, web, images=[("operator", NEW)]),
    ):
        assert [pod["containers"][0]["image"] for pod in agreeing.pods] == [NEW, DB]
        assert agreeing.annotations["containerImage"] == NEW


@pytest.mark.parametrize(
    ("patches", "expected"),
    [
        (patch("replace", f"{POD}/containers/0/env/0/value", NEW), {"db": NEW}),
        (patch("remove", f"{POD}/containers/0/env"), {}),
        (patch("remove", "/spec/relatedImages"), {}),
        (
            patch("add", f"{POD}/containers/0/env/-", {"name": "RELATED_IMAGE_X", "value": NEW}),
            {"db": DB, "x": NEW},
        ),
    ],
)
def test_related_images_follow_a_patch(patches, expected):
    assert related(Built(operator(env={"RELATED_IMAGE_DB": DB}), patches=patches)) == expected


@pytest.mark.parametrize("name", [None, "manager"])
def test_the_old_operator_image_is_replaced_everywhere(name):
    listed = base(relatedImages=[{"name": "own", "image": "example.com/acme:v0"}])
    built = Built(listed, operator(args=[f"--agent={OLD}", f"{OLD}.1"]), images=[(name, NEW)])
    assert related(built) == {"own": NEW}
    assert built.pods[0]["containers"][0]["args"] == [f"--agent={NEW}", f"{OLD}.1"]


def test_several_tags_of_the_operator_are_kept_and_named():
    tags = {"a": "example.com/acme:a", "b": "example.com/acme:b"}
    listed = base(relatedImages=[{"name": name, "image": image} for name, image in tags.items()])
    built = Built(listed, operator(), images=[(None, NEW)])
    assert related(built) == tags
    assert "still lists" in built.warnings


@pytest.mark.parametrize(
    "source",
    [{"secret": {"secretName": "tls"}}, {"projected": {"sources": [{"secret": {"name": "tls"}}]}}],
)
def test_a_certificate_volume_is_reported_until_a_patch_removes_it(source):
    server = deployment(
        containers=[container(volumeMounts=[{"name": "cert", "mountPath": "/certs"}])],
        volumes=[{"name": "cert", **source}],
    )
    assert "never starts" in Built(server, CERTIFICATE).warnings
    patched = Built(server, CERTIFICATE, patches=patch("remove", f"{POD}/volumes"))
    assert "never starts" not in patched.warnings


def test_the_version_is_filled_into_images_but_not_scripts():
    env = {"RELATED_IMAGE_DB": "db:${VERSION}"}
    built = Built(operator("acme:${VERSION}", env=env, args=["echo ${VERSION}"]))
    manager = built.pods[0]["containers"][0]
    assert (manager["image"], manager["args"]) == ("acme:1.2.0", ["echo ${VERSION}"])
    assert related(built) == {"db": "db:1.2.0"}
    assert "not an image reference" not in built.warnings


def test_an_invalid_image_is_reported_unless_it_is_replaced():
    broken = operator("acme:${TAG}")
    assert "not an image reference" in Built(broken).warnings
    assert "not an image reference" not in Built(broken, images=[(None, NEW)]).warnings


@pytest.mark.parametrize("env", [None, {"RELATED_IMAGE_TOOL": DB}])
def test_an_entry_of_the_base_is_replaced_by_its_name(env):
    listed = base(relatedImages=[{"name": "tool", "image": "example.com/tool:1"}])
    built = Built(listed, operator(env=env), images=[("tool", "example.com/tool:2")])
    assert related(built) == {"tool": "example.com/tool:2"}
