from pathlib import Path

import pytest

from tests.support.bundles import CRD_FILE, Draft
from tests.support.cli import olmtool


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(change=None):
    draft = Draft()
    if change:
        change(draft)
    draft.write(Path("bundle"))


def test_a_clean_bundle_passes():
    write()
    for command in (["validate"], ["bundle", "validate", "./bundle", "--verbose"]):
        result = olmtool(*command)
        assert result.code == 0
        assert "passed" in result.out


def test_a_finding_points_at_its_line():
    write(lambda draft: draft.remove(CRD_FILE))
    result = olmtool("validate", "bundle", "--format", "json")
    (finding,) = result.json["findings"]
    assert (result.code, result.json["passed"]) == (1, False)
    assert (finding["rule"], finding["severity"]) == ("csv/owned-crd-missing", "error")
    line = Path(finding["path"]).read_text().splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 :].startswith("kettles.")
    assert f"{finding['line']} | {line}" in olmtool("validate", "bundle").out


def test_a_warning_fails_only_on_request():
    write(lambda draft: draft.csv_annotations.pop("alm-examples"))
    assert olmtool("validate").code == 0
    assert olmtool("validate", "--fail-on", "warning").code == 1


@pytest.mark.parametrize("path", ["nowhere", "."])
def test_a_path_that_is_no_source_cannot_be_checked(path):
    result = olmtool("validate", path)
    assert (result.code, result.out) == (2, "")
    assert "manifests/" in result.err


def test_a_broken_secret_is_reported_without_its_value():
    write()
    secret = 'apiVersion: v1\nkind: Secret\nstringData:\n  token: "hunter2" x\n'
    Path("bundle/manifests/secret.yaml").write_text(secret)
    for result in (
        olmtool("validate"),
        olmtool("generate", "bundle", "--package", "acme", stdin=secret),
    ):
        assert ":4:" in result.out + result.err
        assert "hunter2" not in result.out + result.err
