"""Rendering, held to what opm printed for the hub's bundles and to the hub's committed catalogs."""

import json
import random
import subprocess

import pytest

from olmtool.catalog.ci_config import CiConfig
from olmtool.catalog.edit_templates import editable_template
from olmtool.core.document import SourceFile
from olmtool.core.tree import read_file
from tests.support.bundles import Draft
from tests.support.cli import olmtool
from tests.support.outside import FULL, require_program, unpacked

IMAGES = ("--alpha-image-ref-template", "example.com/{{.Package}}:v{{.Version}}")

# opm leaves these out without failing; olmtool does the same, and says so.
LOSSES = {
    "community-trivy-operator/2.4.0": "only the first document",
    "eventing-kogito/1.2.0": "not valid YAML",
}
# It lists an image under several names. opm's sort is not stable beyond 12 items; ours is.
TIED_IMAGES = "openstack-lightspeed-operator/0.0.2"
# Its catalogs lack the description that opm's semver template now takes from the head's CSV.
UNDESCRIBED = "kubevirt-wol"


def sample(items, size, always):
    chosen = items if FULL else random.Random(4).sample(items, size)
    return [item for item in items if item in chosen or always(item)]


def documents(text):
    return [node.value for node in SourceFile("catalog", text.encode()).require_documents()]


def test_bundles_render_as_recorded():
    lines = (unpacked("recorded") / "render.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    assert len(rows) == 172
    for row in sample(rows, 12, lambda row: row["bundle"] in (*LOSSES, TIED_IMAGES)):
        name, expected = row["bundle"], row["rendered"]
        result = olmtool(
            "catalog", "render", unpacked("hub") / "operators" / name, "--migrate", *IMAGES
        )
        assert result.code == 0, result.err
        assert LOSSES[name] in result.err if name in LOSSES else not result.err
        rendered = result.json
        if name == TIED_IMAGES:
            ours, theirs = rendered.pop("relatedImages"), expected.pop("relatedImages")
            assert [item["image"] for item in ours] == [item["image"] for item in theirs]
            assert sorted(map(str, ours)) == sorted(map(str, theirs))
        assert json.dumps(rendered) == json.dumps(expected), name  # as text, for the key order


def mapped_templates():
    """Each template, with the folder of the newest committed catalog that is made from it."""
    hub = unpacked("hub")
    for template in sorted(hub.glob("operators/*/catalog-templates/*")):
        package = template.parents[1]
        mappings = CiConfig(read_file(package / "ci.yaml")).mappings
        names = [name for m in mappings if m.template == template.name for name in m.catalogs]
        folders = [hub / "catalogs" / name / package.name for name in sorted(names)]
        if committed := [folder for folder in folders if folder.is_dir()]:
            yield template, committed[-1]


def bundle_images(template):
    return editable_template(read_file(template), {}).images


def test_templates_give_the_committed_catalogs():
    pairs = list(mapped_templates())
    assert len(pairs) == 75  # the other 16 have no mapping, or no committed catalog
    compared = 0
    for template, folder in sample(pairs, 6, lambda pair: pair[1].name == UNDESCRIBED):
        (committed,) = folder.iterdir()
        form = ["--migrate"] if folder.parent.name >= "v4.17" else []
        format = committed.suffix.removeprefix(".")
        expected = committed.read_text()
        if not set(bundle_images(template)) <= {item.get("image") for item in documents(expected)}:
            continue  # an image that the committed catalog does not have would be pulled
        result = olmtool("catalog", "render", template, "--reuse", folder, "-o", format, *form)
        compared += 1
        if folder.name == UNDESCRIBED:
            package, *rest = documents(result.out)
            assert package.pop("description")
            assert [package, *rest] == documents(expected)
        else:
            assert result.out == expected, template
    assert compared == 73 if FULL else compared >= 5


def assert_same_bytes_as_opm(source, format, level):
    arguments = [source, "-o", format, "--migrate-level", level, *IMAGES]
    opm = [require_program("opm"), "render", *arguments]
    expected = subprocess.run(opm, capture_output=True, check=True).stdout.decode()
    assert olmtool("catalog", "render", *arguments).out == expected


formats = pytest.mark.parametrize("format", ["json", "yaml"])
levels = pytest.mark.parametrize("level", ["none", "bundle-object-to-csv-metadata"])


@formats
@levels
@pytest.mark.parametrize("bundle", ["clickhouse/0.27.2", *LOSSES])
def test_real_bundles_have_opms_bytes(bundle, format, level):
    directory = unpacked("hub") / "operators" / bundle
    assert directory.is_dir()  # opm would pull anything else
    assert_same_bytes_as_opm(directory, format, level)


def odd_bundle(directory):
    draft = Draft()
    draft.spec["description"] = "<b>Tea</b> & caf\u00e9 \u2028 \U0001f375 \x08 1e-05"
    draft.spec["nativeAPIs"] = [{"kind": "Pod", "version": "v1"}]
    draft.spec["Maturity"] = "alpha"
    draft.spec["apiservicedefinitions"] = {
        "owned": [{"name": "pots", "group": "a.io", "version": "v1", "kind": "Pot", "extra": 1}],
        "required": [{"group": "b.io", "version": "v2", "kind": "Cup", "containerPort": 443}],
    }
    draft.spec["customresourcedefinitions"]["required"] = [
        {"name": "urns.c.io", "version": "v1", "kind": "Urn"}
    ]
    draft.owned[0]["specDescriptors"] += [{"path": "a", "value": {"z": 1, "b": 0}}, {"value": None}]
    draft.pod["initContainers"] = [{"name": "warm", "image": "example.com/warm:1"}]
    draft.csv_annotations["olm.properties"] = '[{"type": "x", "value": {"z": 1, "a": 2}}]'
    draft.spec_schema["properties"]["tiny"] = {"minimum": 1e-7, "maximum": 0.00001}
    draft.spec_schema["properties"]["huge"] = {"minimum": 2**63 - 1, "maximum": 2**63}
    draft.depend_on("olm.gvk", {"group": "c.io", "version": "v1", "kind": "Urn"})
    draft.depend_on("olm.package", {"packageName": "water", "version": ">=1.0.0 <2.0.0"})
    draft.depend_on("olm.label", {"label": "hot"})
    stale = {"type": "olm.package", "value": {"packageName": "old", "version": "1.2.0"}}
    draft.put("metadata/properties.yaml", {"properties": [stale, {"type": "y", "value": 4.10}]})
    return draft.write(directory)


@formats
@levels
def test_an_odd_bundle_has_opms_bytes(tmp_path, format, level):
    assert_same_bytes_as_opm(odd_bundle(tmp_path), format, level)


@formats
@levels
def test_a_catalog_has_opms_bytes(tmp_path, format, level):
    catalog = tmp_path / "catalog"
    catalog.mkdir()
    bundle = odd_bundle(tmp_path / "bundle")
    assert olmtool("catalog", "render", bundle, *IMAGES, "--output", catalog / "b.json").code == 0
    (catalog / "a.yaml").write_text(
        "---\n{schema: z.note, text: no package}\n---\n"
        "{schema: olm.deprecations, package: kettle-operator, entries: [{reference: {}}]}\n---\n"
        "{schema: a.note, package: kettle-operator, z: 1, B: [<]}\n---\n"
        "{Schema: olm.channel, package: kettle-operator, name: v9, unknown: 1}\n---\n"
        "{schema: olm.channel, package: kettle-operator, name: v10,\n"
        " entries: [{NAME: b, skips: []}, {name: a, skipRange: <1.0.0, replaces: ''}]}\n---\n"
        '{schema: olm.package, name: kettle-operator, icon: {base64data: "YW\\nJj"}}\n---\n'
        "{schema: olm.package, name: first, icon: {}}\n"
    )
    assert_same_bytes_as_opm(catalog, format, level)
