"""The example's committed catalog is current and clean."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.cli import olmtool
from tests.support.outside import REPOSITORY, require_program

SCRIPT = "examples/beacon-operator/make-catalog.sh"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_committed_catalog_is_current(tmp_path):
    require_program("kustomize")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run([REPOSITORY / SCRIPT, tmp_path], env={**os.environ, "PATH": path}, check=True)
    assert contents(tmp_path) == contents(REPOSITORY / "catalog"), f"run `{SCRIPT} catalog`"


def test_the_committed_catalog_is_clean():
    result = olmtool("validate", REPOSITORY / "catalog", "--format", "json")
    assert (result.code, result.rules) == (0, [])


def test_opm_accepts_the_committed_catalog():
    subprocess.run([require_program("opm"), "validate", REPOSITORY / "catalog"], check=True)
