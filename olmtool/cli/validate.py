"""`olmtool validate`."""

from typing import Any

import click

from olmtool.actions import validate as action
from olmtool.cli.progress import progress_bar
from olmtool.cli.registry_options import registry_options
from olmtool.cli.report_options import finish, read_report_options, report_options


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--against",
    metavar="SOURCE",
    help="What is published already. Only what is new or worse is reported.",
)
@click.option(
    "--online",
    is_flag=True,
    help="Also ask registries whether each image exists, and for which platforms.",
)
@report_options
@click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="How many processes to use. Default: one for each core.",
)
@registry_options
def validate(
    sources: tuple[str, ...], against: str | None, online: bool, jobs: int | None, **flags: Any
) -> None:
    """Check bundles, catalogs and upgrades, and report every problem at its line.

    SOURCE is a bundle, a package directory, a hub checkout, a catalog, git:REV[:PATH],
    docker://REF or oci:PATH. The default is the output that olmtool.yaml names, else ./bundle.
    The default target is olm-v0. RULES is a comma list of ids and groups; `olmtool rules`
    lists them.
    """
    options, config, output = read_report_options(flags)
    options = options._replace(against=against, online=online, jobs=jobs)
    with progress_bar("checking") as progress:
        report = action.validate(sources, options, config, progress)
    finish(report, output)
