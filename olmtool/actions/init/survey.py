"""What kind of project the working directory holds, and where its manifests are."""

import os
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from olmtool.bundle.format import CSV_KIND, MANIFEST_SUFFIXES, MANIFESTS_DIR
from olmtool.bundle.model import Bundle
from olmtool.core.errors import UsageError
from olmtool.core.tree import DiskTree, display_path, read_file
from olmtool.core.versions import parse_tolerant_version
from olmtool.crd.model import CRD_KIND
from olmtool.sources.project import KUSTOMIZATION_FILES

CHART_FILE = "Chart.yaml"
SCAFFOLDED_MANIFESTS = Path("config/manifests")
_SCAFFOLDED_DEFAULT = Path("config/default")
_SCAFFOLDED_SAMPLES = Path("config/samples")
_NOT_THE_OPERATOR = frozenset(
    {"vendor", "node_modules", "venv", "test", "tests", "testdata", "e2e", "examples", "docs"}
)
_DEEPEST = 3


class Kind(StrEnum):
    KUSTOMIZE = "a kustomize project"
    HELM = "a Helm chart"
    PLAIN = "plain YAML"
    BUNDLE = "an existing bundle"


class Layout(NamedTuple):
    kind: Kind
    source: Path | None = None
    """The kustomization, the chart or the bundle."""
    inputs: tuple[Path, ...] = ()
    """Plain manifests."""

    def __str__(self) -> str:
        paths = [self.source] if self.source else self.inputs
        return f"{self.kind} in {', '.join(map(display_path, paths))}"


def recognise() -> Layout:
    """Sources come before a bundle, which was probably made from them."""
    if _is_kustomization(SCAFFOLDED_MANIFESTS):
        return Layout(Kind.KUSTOMIZE, SCAFFOLDED_MANIFESTS)
    if _is_kustomization(_SCAFFOLDED_DEFAULT):
        return Layout(Kind.KUSTOMIZE, _SCAFFOLDED_DEFAULT, tuple(_manifests(_SCAFFOLDED_SAMPLES)))
    directories = list(_directories(Path()))
    if charts := [path for path in directories if (path / CHART_FILE).is_file()]:
        deploying = [chart for chart in charts if _deploys(chart)]
        return Layout(Kind.HELM, _only(deploying or charts, "chart", "--helm"))
    plain = [path for path in directories if not _is_bundle(path)]
    operators = [path for path in plain if _has_deployment(path)]
    if operators and (overlays := list(filter(_is_kustomization, plain))):
        return Layout(Kind.KUSTOMIZE, _only(overlays, "kustomization", "--kustomize"))
    if operators:
        home = _only(operators, "directory with a Deployment", "--input")
        return Layout(Kind.PLAIN, inputs=_plain_inputs(home, plain))
    if bundle := find_bundle():
        return Layout(Kind.BUNDLE, bundle)
    raise UsageError(
        "found no kustomization, Helm chart, Deployment or bundle here",
        "run this at the root of the operator's repository, "
        "or name the manifests with --kustomize, --helm, --input or --bundle",
    )


def find_bundle(package: str | None = None) -> Path | None:
    """The newest release among the bundles in the project."""
    found = [(path, Bundle(DiskTree(path))) for path in _directories(Path()) if _is_bundle(path)]
    releases = [
        (version, path == Path("bundle"), path)
        for path, bundle in found
        if bundle.csv
        and package in (None, bundle.package)
        and (version := bundle.csv.version or parse_tolerant_version("0.0.0"))
    ]
    return max(releases)[2] if releases else None


def _directories(directory: Path) -> Iterator[Path]:
    """What is inside a chart or a bundle belongs to it."""
    yield directory
    if (directory / CHART_FILE).is_file() or _is_bundle(directory):
        return
    for name, is_dir in DiskTree(directory).entries() if len(directory.parts) < _DEEPEST else ():
        path = directory / name
        passed_over = name.startswith(".") or name in _NOT_THE_OPERATOR
        if is_dir and not passed_over and os.access(path, os.R_OK | os.X_OK):
            yield from _directories(path)


def _only(found: list[Path], what: str, flag: str) -> Path:
    if len(found) > 1:
        raise UsageError(
            f"there is more than one {what}: {', '.join(map(display_path, found))}",
            f"name the one that installs the operator with {flag}",
        )
    return found[0]


def _is_kustomization(directory: Path) -> bool:
    return any((directory / name).is_file() for name in KUSTOMIZATION_FILES)


def _is_bundle(directory: Path) -> bool:
    return CSV_KIND in _kinds(directory / MANIFESTS_DIR, CSV_KIND)


def _deploys(chart: Path) -> bool:
    """A chart of CRDs alone often lies beside the operator's."""
    templates = (chart / "templates").rglob("*.y*ml")
    return any(read_file(path).mentions("Deployment") for path in templates)


def _has_deployment(directory: Path) -> bool:
    return "Deployment" in _kinds(directory, "Deployment")


def _kinds(directory: Path, mentioned: str) -> set[str]:
    files = (file for file in map(read_file, _data_files(directory)) if file.mentions(mentioned))
    return {document["kind"].text for file in files for document in file.documents}


def _data_files(directory: Path) -> list[Path]:
    names = (name for name, is_dir in DiskTree(directory).entries() if not is_dir)
    return [directory / name for name in names if name.lower().endswith(MANIFEST_SUFFIXES)]


def _manifests(directory: Path) -> Iterator[Path]:
    """A manifest that does not parse counts, so that generating reports it."""
    for path in _data_files(directory):
        file = read_file(path)
        if (
            path.name not in KUSTOMIZATION_FILES
            and file.mentions("apiVersion")
            and file.mentions("kind")
        ):
            yield path


def _plain_inputs(home: Path, directories: list[Path]) -> tuple[Path, ...]:
    """The Deployment's directory, and the CRDs and roles that are kept elsewhere."""
    # The root also holds files that are no manifests, so there each file is named.
    inputs = [home] if home.parts else list(_manifests(home))
    for other in directories:
        is_covered = other == home or any(other.is_relative_to(path) for path in inputs)
        kinds = set() if is_covered else _kinds(other, "k8s.io/")
        if kinds & {CRD_KIND, "ClusterRole", "Role"}:
            inputs += _manifests(other) if home.is_relative_to(other) else [other]
    return tuple(inputs)
