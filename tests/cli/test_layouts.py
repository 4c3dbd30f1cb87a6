"""An OCI layout on disk is never lost to a build or a pull."""

from pathlib import Path

import pytest

from tests.support.bundles import Draft
from tests.support.cli import olmtool


@pytest.fixture(autouse=True)
def _a_built_layout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Draft().write(Path("bundle"))
    assert build("v1", "layout").code == 0


def build(tag, output):
    return olmtool("bundle", "build", "bundle", f"example.com/b:{tag}", "--output", output)


def test_another_tag_does_not_replace_it():
    result = build("v2", "layout")
    assert (result.code, "tagged v1" in result.err) == (2, True)
    assert build("v1", "layout").code == 0


def test_a_tag_can_be_named():
    assert olmtool("validate", "oci:layout:v1").code == 0
    assert "tagged v2" in olmtool("validate", "oci:layout:v2").err


def test_it_is_not_pulled_over():
    assert olmtool("bundle", "pull", "oci:layout", "layout", "--force").code == 2
    assert Path("layout/index.json").exists()


def test_a_compressed_name_is_no_directory():
    assert build("v1", "out.tar.gz").code == 2
    assert not Path("out.tar.gz").exists()
