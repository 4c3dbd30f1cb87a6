"""The example operator: its releases are clean, and the committed bundle is current."""

import shutil
import subprocess

import pytest

from tests.support.cli import olmtool
from tests.support.outside import REPOSITORY, require_program

RELEASES = ("1.0.0", "1.1.0", "1.2.0")
NEWEST = RELEASES[-1]
BROKEN = "1.3.0"
CSV = "bundle/manifests/beacon-operator.clusterserviceversion.yaml"


def generated_files(folder):
    paths = [folder / "bundle.Dockerfile", *(folder / "bundle").rglob("*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths if path.is_file()}


def generate(version):
    result = olmtool("generate", "bundle", "--version", version)
    assert result.code == 0, result.err
    assert "warning" not in result.err


def assert_clean(bundle):
    result = olmtool("validate", bundle, "--format", "json")
    assert [f for f in result.json["findings"] if f["severity"] != "info"] == []
    assert result.code == 0


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of what `make example` reads and writes."""
    for folder in ("examples", "bundle"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    for file in ("olmtool.yaml", "bundle.Dockerfile"):
        shutil.copy(REPOSITORY / file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_committed_bundle_is_current_and_needs_no_other_program(checkout, monkeypatch):
    monkeypatch.setenv("PATH", "")
    generate(NEWEST)
    assert generated_files(checkout) == generated_files(REPOSITORY), "run `make example`"


def test_the_committed_bundle_is_clean():
    assert_clean(REPOSITORY / "bundle")


def test_kustomize_gives_the_committed_bundle(checkout, monkeypatch):
    require_program("kustomize")
    release = checkout / "examples/beacon-operator" / NEWEST
    monkeypatch.chdir(release)
    generate(NEWEST)
    assert comparable(generated_files(release)) == comparable(generated_files(REPOSITORY))


def comparable(files):
    """Without the time of the run, and the layout, which only a PROJECT file states."""
    varying = (b"createdAt:", b"project_layout")
    return {
        name: [line for line in content.splitlines() if not any(key in line for key in varying)]
        for name, content in files.items()
    }


@pytest.mark.parametrize("version", [*RELEASES, BROKEN])
def test_each_release_is_clean(checkout, monkeypatch, version):
    require_program("kustomize")
    release = checkout / "examples/beacon-operator" / version
    monkeypatch.chdir(release)
    generate(version)
    assert_clean("bundle")
    assert f"name: beacon-operator.v{version}\n" in (release / CSV).read_text()


def test_diff_refuses_the_broken_release_with_a_witness(checkout, monkeypatch):
    require_program("kustomize")
    monkeypatch.chdir(checkout / "examples/beacon-operator" / BROKEN)
    generate(BROKEN)
    result = olmtool("diff", "../../../bundle", "bundle", "--format", "json")
    errors = {f["rule"]: f for f in result.json["findings"] if f["severity"] == "error"}
    assert (result.code, set(errors)) == (
        1,
        {"crd/bound-tightened", "upgrade/install-mode-dropped"},
    )
    witness = errors["crd/bound-tightened"]["witness"]
    assert witness["kind"] == "Beacon"
    assert 5 <= witness["spec"]["intervalSeconds"] < 30


def test_operator_sdk_has_no_objection_to_the_committed_bundle():
    command = [require_program("operator-sdk"), "bundle", "validate", REPOSITORY / "bundle"]
    suite = ["--select-optional", "suite=operatorframework"]
    done = subprocess.run([*command, *suite], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "warning" not in (done.stdout + done.stderr).lower()
