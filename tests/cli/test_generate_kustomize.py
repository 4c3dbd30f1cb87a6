import os
import pty
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.cli import COMMAND, olmtool, olmtool_process
from tests.support.outside import require_program

MANIFESTS = ("generate", "kustomize", "manifests")
BASE = Path("config/manifests/bases/acme.clusterserviceversion.yaml")
KUSTOMIZATION = Path("config/manifests/kustomization.yaml")
EDITED = b"# mine\r\nkind: ClusterServiceVersion\r\nmetadata: {name: acme.v0.0.0}\r\n"


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("PROJECT").write_text("projectName: acme\n")


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.mark.parametrize(
    "flags", ["-q", "-q --interactive=false", "--interactive --quiet=true --verbose --apis-dir api"]
)
def test_a_new_base_builds_with_kustomize(flags):
    put(Path("config/default/kustomization.yaml"), b"configMapGenerator: [{name: a}]")
    result = olmtool(*MANIFESTS, *flags.split())
    assert (result.code, result.out) == (0, "")
    assert "wrote" not in result.err
    built = subprocess.check_output([require_program("kustomize"), "build", "config/manifests"])
    assert "acme.v0.0.0" in [item["metadata"]["name"] for item in yaml.safe_load_all(built)]


def test_an_open_pipe_is_not_waited_for():
    reader, writer = os.pipe()
    assert olmtool_process(*MANIFESTS, "--interactive", stdin=reader, timeout=60).code == 0
    assert BASE.is_file()
    os.close(reader)
    os.close(writer)


def test_a_terminal_is_asked():
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Acme DB\n\nAcme\n\na, b\nno address\nTeam:team@example.com\n")
    subprocess.run([*COMMAND, *MANIFESTS], stdin=terminal, stderr=terminal, timeout=60, check=True)
    os.close(keyboard)
    os.close(terminal)
    spec = yaml.safe_load(BASE.read_text())["spec"]
    assert (spec["displayName"], spec["keywords"]) == ("Acme DB", ["a", "b"])
    assert spec["maintainers"] == [{"name": "Team", "email": "team@example.com"}]
    assert "TODO" in spec["description"]


def test_existing_files_keep_their_bytes():
    put(BASE, EDITED)
    put(KUSTOMIZATION.with_suffix(".yml"), b"resources: []")
    result = olmtool(*MANIFESTS, "-q")
    assert (result.code, BASE.read_bytes(), KUSTOMIZATION.exists()) == (0, EDITED, False)
    assert result.err == ""


def test_the_base_is_copied_to_another_output():
    put(BASE, EDITED)
    Path("samples").mkdir()
    assert olmtool(*MANIFESTS, "--output-dir", "out").code == 0
    assert Path("out/bases", BASE.name).read_bytes() == EDITED
    resources = yaml.safe_load(Path("out/kustomization.yaml").read_text())["resources"]
    assert resources == [f"bases/{BASE.name}", "../default", "../samples"]


@pytest.mark.parametrize("content", [b"a: [", b"", b"kind: Pod"])
def test_a_broken_base_is_reported_and_kept(content):
    put(BASE, content)
    result = olmtool(*MANIFESTS)
    assert (result.code, BASE.read_bytes()) == (2, content)
    assert str(BASE) in result.err


@pytest.mark.parametrize("flags", [[], ["--package", "../up"]])
def test_without_a_usable_package_nothing_is_written(flags):
    Path("PROJECT").unlink()
    result = olmtool(*MANIFESTS, *flags)
    assert (result.code, os.listdir()) == (2, [])
    assert "package" in result.err


def test_the_settings_file_names_the_package_and_the_directory():
    Path("olmtool.yaml").write_text("version: 1\npackage: other\nkustomizeDir: olm\n")
    assert olmtool(*MANIFESTS).code == 0
    assert Path("olm/bases/other.clusterserviceversion.yaml").is_file()
