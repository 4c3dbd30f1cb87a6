"""`olmtool.yaml`."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from olmtool.core.config import SCHEMA_PATH, expand_text, load_config
from olmtool.core.errors import OlmtoolError
from tests.support.outside import REPOSITORY


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, variant=None):
    Path("olmtool.yaml").write_text(text)
    return load_config(variant=variant)


def test_the_file_is_optional_unless_something_asks_for_it():
    assert not load_config()["package"].present
    with pytest.raises(OlmtoolError, match="cannot read"):
        load_config("other.yaml")
    with pytest.raises(OlmtoolError, match="variant `ocp`"):
        load_config(variant="ocp")


def test_a_variant_replaces_lists_and_merges_mappings():
    text = """\
version: 1
package: acme
channels: [a, b]
images: {x: one, z: two, w: three}
variants:
  ocp: {channels: 4.10, images: {x: new, z: null}}
"""
    config = load(text, "ocp")
    assert config["package"].text == "acme"
    assert [expand_text(node, None) for node in config.items("channels")] == ["4.10"]
    assert {k: node.text for k, node in config.merged("images").items()} == {
        "x": "new",
        "w": "three",
    }
    with pytest.raises(OlmtoolError) as raised:
        load(text, "ocpp")
    assert "`ocp`" in raised.value.help


def test_a_placeholder_needs_a_version():
    config = load("version: 1\noutputDir: out/${VERSION}\n")
    assert config.path(config["outputDir"], "1.0.0") == Path("out/1.0.0")
    with pytest.raises(OlmtoolError, match=r"olmtool\.yaml:2:12"):
        config.path(config["outputDir"])


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("", None, "version: 1"),
        ("- a\n", 1, "version: 1"),
        ("version: 2\nnewKey: x\n", 1, "upgrade olmtool"),
        ("version: 1.2.0\n", 1, "--version"),
        ("version: true\n", 1, "version: 1"),
        ("version: 1\ndefault-channel: a\n", 2, "`defaultChannel`?"),
        ("version: 1\nvariants:\n  a:\n    chanels: [a]\n", 4, "`channels`?"),
        ("version: 1\nvariants:\n  a:\n    version: 1\n", 4, "top level"),
        ("version: 1\nvariants:\n  ../a: {}\n", 3, "letters"),
        ("version: 1\ninstallModes:\n- AllNamespace\n", 3, "`AllNamespaces`?"),
        ("version: 1\nimages: [a]\n", 2, "a mapping"),
        ("version: 1\ndependencies:\n- type: olm.gvk\n", 3, "`value`"),
        ("version: 1\npackage: a\npackage: b\n", 3, "twice"),
        ("version: 1\n---\npackage: b\n", 3, "one document"),
    ],
)
def test_a_mistake_is_named_at_its_line(text, line, said):
    with pytest.raises(OlmtoolError) as raised:
        load(text)
    assert raised.value.location.line == line
    assert said in f"{raised.value.message} {raised.value.help}"


def test_the_schema_is_valid_and_every_key_is_documented():
    schema = json.loads(SCHEMA_PATH.read_text())
    Draft7Validator.check_schema(schema)
    manual = (REPOSITORY / "docs" / "configuration.md").read_text()
    assert [
        k for k in schema["definitions"]["settings"]["properties"] if f"`{k}`" not in manual
    ] == []
