import json

import pytest

from olmtool.bundle.assemble.base import display_name
from olmtool.core.document import SourceFile
from olmtool.core.errors import InputError, UsageError
from tests.support.assembling import Built, base, crd, deployment, documents, manifest


def patched(*patches):
    return Built(deployment(), patches=documents(*patches, path="patch.yaml"))


def test_without_a_base_the_built_in_one_is_used_and_reported():
    built = Built(deployment(), package="acme-db", fallback_base=None)
    assert built.spec["displayName"] == "Acme Db"
    assert "placeholders" in built.warnings
    assert display_name("myAPIServer.v2") == "My APIServer V2"


def test_a_misnamed_base_is_refused_unless_it_was_asked_for():
    with pytest.raises(InputError, match=r"named `other\.v0\.0\.0`"):
        Built(base("other.v0.0.0"), deployment())
    built = Built(deployment(), base=documents(base("other.v0.0.0"))[0])
    assert built.csv["metadata"]["name"] == "acme.v1.2.0"


def test_build_metadata_gives_a_valid_name():
    built = Built(deployment(), version="1.0.0+B1")
    assert (built.csv["metadata"]["name"], built.spec["version"]) == ("acme.v1.0.0-b1", "1.0.0+B1")


def test_the_version_placeholder_needs_a_version():
    objects = base(annotations={"olm.skipRange": "<${VERSION}"}), deployment()
    assert Built(*objects).annotations["olm.skipRange"] == "<1.2.0"
    with pytest.raises(InputError, match="no version was given"):
        Built(*objects, version=None)


def test_owned_entries_keep_their_order_and_stale_ones_are_reported():
    widget = {"name": "widgets.acme.io", "kind": "Widget", "version": "v1"}
    owned = [{**widget, "displayname": "W"}, {**widget, "version": "v0"}]
    author = base(customresourcedefinitions={"owned": owned})
    built = Built(author, deployment(), crd("Gear"), crd())
    first, second = built.spec["customresourcedefinitions"]["owned"]
    assert (first, second["kind"]) == ({**widget, "displayName": "W"}, "Gear")
    assert "version `v0`" in built.warnings


def test_samples_win_over_the_examples_of_the_base():
    written = '[{"kind": "Gear"}]'
    objects = base(annotations={"alm-examples": written}), deployment(), crd()
    assert Built(*objects).annotations["alm-examples"] == written
    sample = manifest("acme.io/v1", "Widget", "sample")
    built = Built(*objects, sample)
    assert json.loads(built.annotations["alm-examples"]) == [sample]
    assert "have no Gear" in built.warnings


def test_choices_reach_the_csv():
    built = Built(
        deployment(),
        replaces="1.1.0",
        skips=["v1.0.1", "old.v1.0.0"],
        skip_range="<1.2.0",
        description="Text\r\n",
        icon=SourceFile("icon", b"<svg />"),
        csv_annotations={"support": "Acme"},
        install_modes=["OwnNamespace"],
    )
    assert built.spec["replaces"] == "acme.v1.1.0"
    assert built.spec["skips"] == ["acme.v1.0.1", "old.v1.0.0"]
    assert built.spec["description"] == "Text\n"
    assert built.spec["icon"] == [{"base64data": "PHN2ZyAvPg==", "mediatype": "image/svg+xml"}]
    assert [m["type"] for m in built.spec["installModes"] if m["supported"]] == ["OwnNamespace"]
    assert (built.annotations["olm.skipRange"], built.annotations["support"]) == ("<1.2.0", "Acme")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"version": "v1.2.0"}, "not a version"),
        ({"package": "my_operator", "fallback_base": None}, "cannot be the name"),
        ({"replaces": "1.2.0"}, "this release itself"),
        ({"skips": ["1.1"]}, "nor a full version"),
        ({"skip_range": ">=1.0"}, "cannot read the skip range"),
        ({"install_modes": ["AllNamespace"]}, "not an install mode"),
        ({"csv_annotations": {"a b": "c"}}, "key of an annotation"),
        ({"icon": SourceFile("icon.png", b"text")}, "not a PNG"),
    ],
)
def test_a_bad_choice_is_refused(choice, message):
    with pytest.raises((UsageError, InputError), match=message):
        Built(deployment(), **choice)


def test_patches_of_both_kinds_apply_in_order():
    built = patched(
        {"spec": {"keywords": ["a"], "provider": None}},
        [{"op": "add", "path": "/spec/keywords/-", "value": "v${VERSION}"}],
    )
    assert built.spec["keywords"] == ["a", "v1.2.0"]
    assert "provider" not in built.spec


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ("text\n", "not a patch"),
        ({"maturity": "stable"}, "unknown top-level field"),
        ({"kind": "Deployment"}, "not a ClusterServiceVersion"),
        ({"metadata": {"name": "acme.v0.0.0"}}, "placeholder name"),
        ({"metadata": {"annotations": {"certified": False}}}, "needs quotes"),
        ({"spec": {"install": None}}, "whole Deployment"),
        ([{"op": "remove", "path": "/spec/nothing"}], "no such place"),
        ([{"op": "add", "path": "spec", "value": 1}], "no such place"),
        ([{"op": "test", "path": "/kind", "value": "Pod"}], "another value"),
        ([{"op": "set", "path": "/kind"}], "not an RFC 6902 operation"),
        ([7], "needs `op` and `path`"),
    ],
)
def test_a_bad_patch_is_refused_in_its_own_file(patch, message):
    with pytest.raises(InputError, match=message) as raised:
        patched(patch)
    assert raised.value.location.path == "patch.yaml"
