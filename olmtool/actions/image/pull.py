"""Write the files of a bundle or catalog image to a directory."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from olmtool.actions.image.options import fetch_image
from olmtool.bundle.image import bundle_files
from olmtool.catalog.image import catalog_files
from olmtool.core.errors import InputError, OutputError
from olmtool.core.files import list_files, recover, replace_directory
from olmtool.core.tree import display_path
from olmtool.oci.image import one_image

Kind = Literal["bundle", "catalog"]

_READERS = {"bundle": bundle_files, "catalog": catalog_files}


class Pulled(NamedTuple):
    digest: str
    files: tuple[str, ...]


def pull_image(kind: Kind, reference: str, directory: Path, *, force: bool = False) -> Pulled:
    """The directory ends up with exactly the image's files, or else stays as it was."""
    recover(directory.parent)
    _check_destination(directory, force)
    source = Path(reference.removeprefix("oci:").partition(":")[0])
    if reference.startswith("oci:") and source.resolve().is_relative_to(directory.resolve()):
        message = f"{display_path(directory)} holds the image that is being pulled"
        raise OutputError(message, "give another directory")
    artifact = fetch_image(reference)
    image = one_image(artifact, reference)
    files = _READERS[kind](image)
    if files is None:
        other = "catalog" if kind == "bundle" else "bundle"
        if _READERS[other](image) is not None:
            raise InputError(f"{reference} is a {other} image", f"use `olmtool {other} pull`")
        advice = f"check the reference: its labels are not those of a {kind}"
        raise InputError(f"{reference} is not a {kind} image", advice)
    if not files:
        raise InputError(f"{reference} holds no {kind} files", "build and push the image anew")
    replace_directory(directory, files)
    return Pulled(artifact.descriptor.digest, tuple(sorted(files)))


def _check_destination(directory: Path, force: bool) -> None:
    shown = display_path(directory)
    if os.path.lexists(directory) and not directory.is_dir():
        raise OutputError(f"{shown} is not a directory", "give a new or an empty directory")
    if not (directory.is_dir() and any(directory.iterdir())):
        return
    # More likely a slip than a wish, and not one that can be undone.
    if Path.cwd().is_relative_to(directory.resolve()) or (directory / ".git").exists():
        message = f"{shown} is a checkout or holds the working directory, so it is never replaced"
        raise OutputError(message, f"give a directory of its own, such as {directory / 'pulled'}")
    if not force and list_files(directory):
        advice = "give a new or an empty directory, or pass --force to replace all that it holds"
        raise OutputError(f"{shown} is not empty", advice)
