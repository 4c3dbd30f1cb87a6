"""`olmtool bundle build`, `push` and `pull`."""

from pathlib import Path
from typing import Any

import click

from olmtool.actions.image.build import build_bundle, build_bundle_in_engine
from olmtool.actions.image.options import image_names
from olmtool.bundle.image import FOLDERS
from olmtool.cli import image_common as common
from olmtool.cli.registry_options import registry_options
from olmtool.core.errors import UsageError


@click.command()
@click.argument("directory", metavar="DIR")
@click.argument("reference", metavar="[REF]", required=False)
@common.destination_options
@click.option(
    "--engine",
    type=click.Choice(["docker"]),
    help="Have the local engine build bundle.Dockerfile, and keep the image.",
)
@click.option(
    "--dockerfile",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For --engine. Default: the bundle.Dockerfile in or above DIR.",
)
@common.image_options
@registry_options
def build(directory: str, reference: str | None, **flags: Any) -> None:
    """Validate a bundle and build its image, with no daemon.

    REF is the name that the image gets. The digest is printed, and the same files always give
    the same one.
    """
    if flags["engine"]:
        _build_in_engine(directory, reference, flags)
        return
    if flags["dockerfile"]:
        raise UsageError("only an engine reads a Dockerfile", "add --engine docker")
    names = common.names_to_save([Path(directory, each) for each in FOLDERS], reference, flags)
    common.finish_build(build_bundle(directory, *common.read_image_options(flags)), names, flags)


@click.command()
@click.argument("directory", metavar="DIR")
@click.argument("reference", metavar="REF")
@click.option("--force", is_flag=True, help="Replace other content that a tag holds.")
@common.image_options
@registry_options
def push(directory: str, reference: str, **flags: Any) -> None:
    """Validate a bundle, build its image and push it.

    The digest is printed. A tag that holds other content is refused, and one that holds the same
    is left alone.
    """
    names = image_names(reference, flags["tag"])
    built = build_bundle(directory, *common.read_image_options(flags))
    common.finish_push("bundle", built, names, flags)


@click.command()
@common.pull_options
@registry_options
def pull(reference: str, directory: str, **flags: Any) -> None:
    """Write the files of a bundle image to a directory.

    REF is an image in a registry, or oci:PATH.
    """
    common.run_pull("bundle", reference, directory, flags)


def _build_in_engine(directory: str, reference: str | None, flags: common.Flags) -> None:
    for flag in ("output", "platform", "media-types"):
        if flags[flag.replace("-", "_")]:
            raise UsageError(f"--{flag} does not go with --engine", "leave out one of the two")
    if reference is None:
        raise UsageError("--engine needs the image's name", "give REF after DIR")
    names = image_names(reference, flags["tag"])
    options, config = common.read_image_options(flags)
    built = build_bundle_in_engine(directory, names, options, config, flags["dockerfile"])
    image_id = common.if_valid(built.report, built.image_id, flags)
    common.say(f"built {', '.join(map(str, names))}")
    common.print_result(image_id, flags, {"imageId": image_id, "names": list(map(str, names))})
