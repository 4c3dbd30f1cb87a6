"""What `validate` takes as a SOURCE."""

import subprocess
from pathlib import Path

import pytest

from tests.support.bundles import Draft
from tests.support.cli import olmtool, olmtool_process
from tests.support.outside import require_program

RULE = "csv/examples-missing"
VERSIONS = [f"1.{minor}.0" for minor in range(8)]


@pytest.fixture(autouse=True)
def _a_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for package in ("a", "b"):
        for version in VERSIONS:
            draft = Draft(version)
            draft.csv_annotations.pop("alm-examples")
            draft.write(Path(f"hub/operators/{package}/{version}"))


def bundles_in(*arguments):
    result = olmtool("validate", "--format", "json", "--select", RULE, *arguments)
    return [finding["path"].partition("/manifests")[0] for finding in result.json["findings"]]


def paths(*packages):
    return [f"hub/operators/{package}/{version}" for package in packages for version in VERSIONS]


def test_each_kind_of_directory():
    assert bundles_in("hub") == bundles_in("hub/operators") == paths("a", "b")
    assert bundles_in("hub/operators/b/") == paths("b")
    assert bundles_in(*reversed(paths("a")), "hub/operators/a") == paths("a")


@pytest.mark.parametrize("source", ["hub", "hub/operators/a"])
def test_the_report_does_not_depend_on_the_number_of_processes(source):
    one, many = (olmtool_process("validate", source, "--jobs", jobs) for jobs in (1, 3))
    assert one == many
    assert RULE in one.out


def test_a_broken_bundle_does_not_hide_the_others():
    next(Path(paths("a")[0]).glob("manifests/*version.yaml")).write_text("kind: [")
    result = olmtool("validate", "hub", "--format", "json")
    assert result.rules.count(RULE) == 15
    assert "bundle/manifest-unparseable" in result.rules


def test_a_part_of_a_bundle_points_to_the_bundle():
    result = olmtool("validate", "hub/operators/a/1.0.0/manifests")
    assert result.code == 2
    assert result.err.rstrip().endswith("hub/operators/a/1.0.0")


def test_a_git_revision(monkeypatch):
    git = [require_program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    annotations = Path(paths("a")[0], "metadata/annotations.yaml")
    annotations.unlink()
    annotations.symlink_to("../../1.1.0/metadata/annotations.yaml")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Publish"]):
        subprocess.run([*git, *arguments], check=True)
    on_disk = olmtool("validate", "hub", "--format", "json").rules
    subprocess.run([*git, "rm", "-rq", "hub/operators/a"], check=True)

    assert olmtool("validate", "git:HEAD:hub", "--format", "json").rules == on_disk
    monkeypatch.chdir("hub")
    assert len(bundles_in("git:HEAD")) == 16
    assert bundles_in("git:HEAD:operators/a/1.0.0") == ["git:HEAD:operators/a/1.0.0"]
    for source, said in (
        ("git:HEAD:nowhere", "does not exist"),
        ("git:nothing", "fetch it first"),
        ("git:--help", "not a git revision"),
    ):
        result = olmtool("validate", source)
        assert (result.code, said in result.err) == (2, True)


def test_a_bundle_in_a_package_is_checked_with_its_ci_file():
    Path("hub/operators/a/ci.yaml").write_text("reviewers: 1\n")
    result = olmtool("validate", paths("a")[0], "--target", "operatorhub", "--format", "json")
    assert "pipeline/ci-config-invalid" in result.rules
