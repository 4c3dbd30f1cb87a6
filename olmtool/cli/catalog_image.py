"""`olmtool catalog build`, `push` and `pull`."""

from pathlib import Path
from typing import Any

import click

from olmtool.actions.image.build import OPM_BASE, SCRATCH, Built, build_catalog
from olmtool.actions.image.options import image_names
from olmtool.cli import image_common as common
from olmtool.cli.registry_options import print_note, registry_options

_SCRATCH_NOTE = (
    "an image on scratch has no server. OLM v1 and opm can read it. OLM v0 can use it only if the "
    "CatalogSource sets spec.grpcPodConfig.extractContent.catalogDir to /configs, and only in "
    "releases where cacheDir is optional (since about mid-2025)"
)

_base_option = click.option(
    "--base",
    metavar="REF|scratch",
    default=OPM_BASE,
    help=f"The image to build on, which may be oci:PATH. Default: {OPM_BASE}.",
)


@click.command()
@click.argument("directory", metavar="DIR")
@click.argument("reference", metavar="[REF]", required=False)
@common.destination_options
@_base_option
@common.image_options
@common.no_cache_option
@registry_options
def build(directory: str, reference: str | None, **flags: Any) -> None:
    """Validate a catalog and build its image, with no daemon.

    REF is the name that the image gets. The digest is printed, and the same files on the same
    base always give the same one.
    """
    names = common.names_to_save([Path(directory)], reference, flags)
    common.finish_build(_build(directory, flags), names, flags)


@click.command()
@click.argument("directory", metavar="DIR")
@click.argument("reference", metavar="REF")
@_base_option
@click.option("--force", is_flag=True, help="Move a tag even if it holds a bundle.")
@common.image_options
@common.no_cache_option
@registry_options
def push(directory: str, reference: str, **flags: Any) -> None:
    """Validate a catalog, build its image and push it.

    The digest is printed. A tag that exists is moved.
    """
    names = image_names(reference, flags["tag"])
    common.finish_push("catalog", _build(directory, flags), names, flags)


@click.command()
@common.pull_options
@registry_options
def pull(reference: str, directory: str, **flags: Any) -> None:
    """Write the files of a catalog image to a directory.

    REF is an image in a registry, or oci:PATH.
    """
    common.run_pull("catalog", reference, directory, flags)


def _build(directory: str, flags: common.Flags) -> Built:
    built = build_catalog(directory, flags["base"], *common.read_image_options(flags))
    if built.artifact and flags["base"] == SCRATCH:
        print_note(_SCRATCH_NOTE)
    return built
