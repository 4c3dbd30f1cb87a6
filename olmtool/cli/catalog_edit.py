"""`olmtool catalog init`, `add` and `deprecate`."""

import os
from collections.abc import Sequence
from typing import Any

import click

from olmtool.actions.catalog.add import Addition, add_to_catalog
from olmtool.actions.catalog.change import open_catalog
from olmtool.actions.catalog.deprecate import Deprecation, deprecate_in_catalog
from olmtool.actions.catalog.init import PackageDetails, init_package, package_object
from olmtool.catalog.write import CatalogFormat, catalog_text
from olmtool.cli.catalog_common import (
    carry_out,
    catalog_path,
    dry_run_option,
    package_option,
    reuse_option,
)
from olmtool.cli.common import verbose_option
from olmtool.cli.config_options import config_option, variant_option
from olmtool.cli.registry_options import registry_options
from olmtool.core.config import load_config
from olmtool.core.errors import UsageError
from olmtool.core.tree import read_file
from olmtool.sources.images import REGISTRY_PREFIX, names_image, pulled_from
from olmtool.sources.resolve import open_bundle

_TO_CSV_METADATA = "bundle-object-to-csv-metadata"


@click.command()
@click.argument("arguments", metavar="[CATALOG] PACKAGE", nargs=-1, required=True)
@click.option("-c", "--default-channel", metavar="NAME", help="Default: the first bundle's.")
@click.option("--description", metavar="TEXT", help="What the package is.")
@click.option("-d", "--description-file", metavar="FILE", help="The same, from a file.")
@click.option("-i", "--icon", metavar="FILE", help="A PNG, JPEG, GIF or SVG image.")
@click.option(
    "-o",
    "--format",
    type=click.Choice(["json", "yaml"]),
    help="Of a new file in a directory. Default: as the other files, or else yaml.",
)
@dry_run_option
@config_option
@variant_option
@verbose_option
def init(
    *,
    arguments: Sequence[str],
    default_channel: str | None,
    description: str | None,
    description_file: str | None,
    icon: str | None,
    format: CatalogFormat | None,
    dry_run: bool,
    config: str | None,
    variant: str | None,
) -> None:
    """Start PACKAGE in CATALOG, or change its default channel, description or icon.

    With no CATALOG, here or in olmtool.yaml, the package is printed, as by `opm init`.
    """
    catalog, package = _catalog_and(arguments, "PACKAGE")
    if description_file is not None:
        if description is not None:
            raise UsageError("there are two descriptions", "leave out --description or -d")
        description = read_file(description_file).require_text()
    elif description and os.path.isfile(description):  # which is what the flag takes in opm
        raise UsageError(f"--description takes text, but {description} is a file", "use -d for it")
    details = PackageDetails(
        package, default_channel, description, None if icon is None else read_file(icon)
    )
    settings = load_config(config, variant)
    if catalog is None and "path" not in settings.merged("catalog"):
        click.echo(catalog_text([package_object(details)], format or "json").encode(), nl=False)
        return
    opened = open_catalog(catalog_path(catalog, settings), create=True)
    opened.new_format = format
    carry_out(lambda: init_package(opened, details), dry_run)


@click.command()
@click.argument("arguments", metavar="[CATALOG] BUNDLE", nargs=-1, required=True)
@click.option(
    "--image", metavar="REF", help="The bundle's image. Default: that of a docker:// BUNDLE."
)
@click.option(
    "--channel",
    "--channels",
    "channels",
    metavar="NAME",
    multiple=True,
    help="In place of the bundle's channels. Repeatable, or a comma list.",
)
@click.option("--default-channel", metavar="NAME", help="Make this the package's default channel.")
@click.option(
    "--replaces", metavar="NAME", help="A name, a version, or auto for each channel's head."
)
@click.option(
    "--skips", metavar="NAME", multiple=True, help="Names or versions. Repeatable, or a comma list."
)
@click.option("--skip-range", metavar="RANGE", help="Such as '>=1.0.0 <1.2.0'.")
@click.option(
    "--mode",
    type=click.Choice(["replaces", "semver"]),
    default="replaces",
    help="Take the edges from the CSV (the default), or place the bundle by its version.",
)
@click.option(
    "--migrate-level",
    type=click.Choice(["none", _TO_CSV_METADATA]),
    help="For a catalog's first bundle: whole manifests (none), or CSV metadata.",
)
@reuse_option
@dry_run_option
@config_option
@variant_option
@registry_options
@verbose_option
def add(
    *,
    arguments: Sequence[str],
    image: str | None,
    channels: Sequence[str],
    skips: Sequence[str],
    migrate_level: str | None,
    dry_run: bool,
    config: str | None,
    variant: str | None,
    **flags: Any,
) -> None:
    """Add BUNDLE to CATALOG: a directory, a file, or a basic or semver template.

    BUNDLE is a directory, docker://REF or oci:PATH. Channels and edges come from it, unless flags
    give them. An edit that would leave the catalog invalid, or strand a user, changes no file.
    """
    catalog, source = _catalog_and(arguments, "BUNDLE")
    if image is None and not source.startswith(REGISTRY_PREFIX):
        raise UsageError(
            f"nothing says which image {source} is", "pass --image, or give BUNDLE as docker://REF"
        )
    settings = load_config(config, variant)
    path, bundle = catalog_path(catalog, settings), open_bundle(source)
    configured = settings.merged("catalog").get("migrateLevel")
    level = migrate_level or (configured.text if configured else None)
    addition = Addition(
        image=pulled_from(bundle.tree) if image is None else image,
        channels=_split(channels),
        skips=_split(skips) if skips else None,
        csv_metadata=level == _TO_CSV_METADATA if level else None,
        **flags,
    )
    carry_out(lambda: add_to_catalog(path, bundle, addition), dry_run)


@click.command()
@click.argument("catalog")
@click.argument("bundles", metavar="[BUNDLE]...", nargs=-1)
@package_option
@click.option(
    "--channel", "channels", metavar="NAME", multiple=True, help="In place of BUNDLE. Repeatable."
)
@click.option("--all", "everything", is_flag=True, help="In place of BUNDLE: the whole package.")
@click.option("-m", "--message", metavar="TEXT", help="What clusters show: what to move to.")
@click.option("--undo", is_flag=True, help="Withdraw the deprecation.")
@reuse_option
@dry_run_option
@registry_options
@verbose_option
def deprecate(
    *, catalog: str, everything: bool, undo: bool, reuse: Sequence[str], dry_run: bool, **flags: Any
) -> None:
    """Deprecate bundles, channels or a package of CATALOG. BUNDLE is a name or a version."""
    _refuse_image(catalog)
    deprecation = Deprecation(**flags)
    if bool(deprecation.bundles) == bool(deprecation.channels or everything):
        raise UsageError(
            "say what to deprecate, in one way", "give BUNDLE, --channel NAME, or --all"
        )
    if undo == (deprecation.message is not None):
        raise UsageError("give either a message or --undo", "pass --message with what to move to")
    opened = open_catalog(catalog, reuse=reuse, package=deprecation.package or "")
    carry_out(lambda: deprecate_in_catalog(opened, deprecation), dry_run)


def _catalog_and(arguments: Sequence[str], last: str) -> tuple[str | None, str]:
    if len(arguments) > 2:
        raise UsageError(
            f"`{arguments[2]}` is one argument too many", f"give CATALOG and one {last}"
        )
    if len(arguments) == 2:
        _refuse_image(arguments[0])
    return arguments[0] if len(arguments) == 2 else None, arguments[-1]


def _refuse_image(catalog: str) -> None:
    if names_image(catalog):
        advice = "get its files with `olmtool catalog pull`, and edit those"
        raise UsageError(f"{catalog} is an image, which cannot be edited", advice)


def _split(values: Sequence[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]
