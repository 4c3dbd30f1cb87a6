"""olmtool works when installed, not only from its checkout."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.outside import REPOSITORY, require_program, unpacked

# The build backend and the dependencies come from this environment, so no index is needed.
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check"]


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(action, *arguments):
    succeed(sys.executable, "-m", "pip", action, *OFFLINE, *arguments)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--wheel-dir", folder, REPOSITORY)
    (path,) = folder.glob("olmtool-*.whl")
    return path


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    git = require_program("git")
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(REPOSITORY / "olmtool", folder / "olmtool")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--message", "Snapshot"]):
        succeed(git, *arguments, cwd=folder, env=environment)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=["wheel", "git_url"])
def installed(request, tmp_path_factory):
    """Runs the `olmtool` script of an installation outside the checkout."""
    target = tmp_path_factory.mktemp("installed")
    pip("install", "--no-compile", "--target", target, request.getfixturevalue(request.param))
    environment = {**os.environ, "PYTHONPATH": str(target)}
    where = "import olmtool; print(olmtool.__file__)"
    assert succeed(sys.executable, "-c", where, env=environment).startswith(str(target))
    script = target / "bin" / "olmtool"
    return lambda *arguments, **options: succeed(script, *arguments, env=environment, **options)


def test_the_wheel_holds_the_data_files_and_nothing_but_the_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {"olmtool/py.typed", "olmtool/core/olmtool.schema.json"} <= names
    assert {name.partition("/")[0] for name in names} == {"olmtool"}


def test_generates_and_validates_the_example(installed, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    shutil.copy(REPOSITORY / "olmtool.yaml", tmp_path)
    installed("generate", "bundle", "--version", "1.2.0", cwd=tmp_path)
    installed("validate", "bundle", cwd=tmp_path)
    assert (tmp_path / "bundle/manifests/beacon-operator.clusterserviceversion.yaml").exists()


def test_generates_and_validates_memcached(installed, tmp_path):
    case = unpacked("generate") / "memcached-go"
    shutil.copy(case / "PROJECT", tmp_path)
    arguments = shlex.split((case / "args").read_text())
    manifests = (case / "input.yaml").read_text()
    installed("generate", "bundle", *arguments, input=manifests, cwd=tmp_path)
    installed("validate", "bundle", cwd=tmp_path)
    assert sorted(os.listdir(tmp_path / "bundle/manifests")) == sorted(
        os.listdir(case / "expected/bundle/manifests")
    )
