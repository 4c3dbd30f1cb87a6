"""`olmtool catalog remove` and `olmtool catalog filter`."""

from collections.abc import Sequence
from typing import Any

import click

from olmtool.actions.catalog.change import open_catalog
from olmtool.actions.catalog.filter import Filter, filter_catalog
from olmtool.actions.catalog.remove import Removal, remove_from_catalog
from olmtool.cli.catalog_common import (
    carry_out,
    catalog_path,
    dry_run_option,
    package_option,
    reuse_option,
)
from olmtool.cli.common import verbose_option
from olmtool.cli.config_options import config_option, variant_option
from olmtool.core.config import load_config

_default_channel_option = click.option(
    "--default-channel", metavar="NAME", help="The new default, for when the old one goes."
)
_force_option = click.option(
    "--force", is_flag=True, help="Remove a channel's head, though its users have nowhere to go."
)


@click.command()
@click.argument("catalog")
@click.argument("bundles", metavar="[BUNDLE]...", nargs=-1)
@package_option
@click.option(
    "--channel",
    "channels",
    metavar="NAME",
    multiple=True,
    help="Remove from this channel only. Repeatable. Default: from all.",
)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="In place of BUNDLE: remove each --channel whole or, with none, the --package.",
)
@_default_channel_option
@_force_option
@reuse_option
@dry_run_option
@verbose_option
def remove(*, catalog: str, reuse: Sequence[str], dry_run: bool, **flags: Any) -> None:
    """Remove bundles, channels or a package from CATALOG.

    BUNDLE is a name or a version. The edges are mended, so that users of a removed release, and
    those who would have passed through it, still reach the newest one.
    """
    removal = Removal(**flags)
    opened = open_catalog(catalog, reuse=reuse, package=removal.package or "")
    carry_out(lambda: remove_from_catalog(opened, removal), dry_run)


@click.command("filter")
@click.argument("catalog", required=False)
@click.option(
    "--package", "packages", metavar="NAME", multiple=True, help="Keep this package. Repeatable."
)
@click.option(
    "--channel", "channels", metavar="NAME", multiple=True, help="Keep this channel. Repeatable."
)
@click.option("--versions", metavar="RANGE", help="Keep these versions, such as '>=1.2.0 <2.0.0'.")
@click.option("--heads-only", is_flag=True, help="Keep only the head of each channel.")
@_default_channel_option
@_force_option
@click.option("--output", metavar="DIR", help="Write the result there, and leave CATALOG as it is.")
@reuse_option
@dry_run_option
@config_option
@variant_option
@verbose_option
def filter_(
    *,
    catalog: str | None,
    output: str | None,
    reuse: Sequence[str],
    dry_run: bool,
    config: str | None,
    variant: str | None,
    **flags: Any,
) -> None:
    """Keep a part of CATALOG, and remove the rest.

    The edges are mended, so that users of a removed release still reach the newest one.
    """
    opened = open_catalog(catalog_path(catalog, load_config(config, variant)), reuse=reuse)
    carry_out(lambda: filter_catalog(opened, Filter(**flags), output), dry_run)
