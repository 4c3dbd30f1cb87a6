"""Provide the base CSV and the kustomization that a scaffolded project builds its bundle from."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from olmtool.bundle.assemble.base import default_base
from olmtool.bundle.format import CSV_KIND
from olmtool.core.config import Config, load_config
from olmtool.core.errors import InputError, UsageError
from olmtool.core.files import change_files
from olmtool.core.names import is_subdomain
from olmtool.core.tree import read_file
from olmtool.core.yaml.writer import dump_yaml
from olmtool.sources.project import read_project

_KUSTOMIZE_DIR = Path("config/manifests")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class Maintainer(NamedTuple):
    name: str
    email: str


class Listing(NamedTuple):
    """How a catalog presents the operator. What is empty keeps its placeholder."""

    display_name: str = ""
    description: str = ""
    provider: str = ""
    provider_url: str = ""
    keywords: Sequence[str] = ()
    maintainers: Sequence[Maintainer] = ()


class GeneratedBase(NamedTuple):
    path: Path
    is_new: bool
    written: tuple[Path, ...]


def generate_base(
    package: str | None = None,
    input_dir: Path | None = None,
    output_dir: Path | None = None,
    config: Config | None = None,
    ask: Callable[[], Listing] = Listing,
) -> GeneratedBase:
    """An existing base keeps its bytes. `ask` is called only when there is none."""
    config = config or load_config()
    package = _package_name(package or config["package"].text)
    if config["baseCsv"] and not (input_dir or output_dir):
        if os.path.lexists(named := config.path(config["baseCsv"])):
            _existing_base(named)
            return GeneratedBase(named, False, ())
        change_files({named: dump_yaml(_new_base(package, ask())).encode()})
        return GeneratedBase(named, True, (named,))
    usual = config.path(config["kustomizeDir"]) if config["kustomizeDir"] else _KUSTOMIZE_DIR
    input_dir, output_dir = input_dir or usual, output_dir or usual
    relative = f"bases/{package}.clusterserviceversion.yaml"
    target = output_dir / relative
    source = next((path for path in (input_dir / relative, target) if os.path.lexists(path)), None)
    content = _existing_base(source) if source else dump_yaml(_new_base(package, ask())).encode()

    files = {} if read_file(target).content == content else {target: content}
    if not any(os.path.lexists(output_dir / name) for name in _KUSTOMIZATIONS):
        files[output_dir / _KUSTOMIZATIONS[0]] = _kustomization(output_dir, relative).encode()
    change_files(files)
    return GeneratedBase(target, source is None, tuple(files))


def _package_name(given: str | None) -> str:
    package = given or read_project().name
    if not package:
        raise UsageError(
            "the package's name is not known",
            "pass --package NAME, or run this in the directory that has the PROJECT file",
        )
    if not is_subdomain(package):
        raise UsageError(
            f"{package!r} cannot be the name of a package",
            "use lower-case letters, digits, `-` and `.`, as in memcached-operator",
        )
    return package


def _existing_base(path: Path) -> bytes:
    file = read_file(path)
    if not any(document["kind"].text == CSV_KIND for document in file.require_documents()):
        raise InputError(
            f"{file.path} holds no {CSV_KIND}",
            "restore the file, or delete it to get a new base",
            file.location,
        )
    return file.content


def _new_base(package: str, listing: Listing) -> dict[str, Any]:
    base = default_base(package)
    provider = {"name": listing.provider, "url": listing.provider_url}
    answers = {
        "displayName": listing.display_name,
        "description": listing.description,
        "provider": {key: value for key, value in provider.items() if value},
        "keywords": list(listing.keywords),
        "maintainers": [maintainer._asdict() for maintainer in listing.maintainers],
    }
    return {**base, "spec": base["spec"] | {key: value for key, value in answers.items() if value}}


def _kustomization(directory: Path, base: str) -> str:
    # kustomize stops at a resource that is not there, and a project can do without these two.
    optional = [f"../{name}" for name in ("samples", "scorecard")]
    present = [path for path in optional if os.path.isdir(os.path.normpath(directory / path))]
    return (
        "# Everything that goes into the bundle.\n"
        + dump_yaml({"resources": [base, "../default", *present]})
        + "".join(f"# - {path}\n" for path in optional if path not in present)
    )
