"""`olmtool diff`."""

from typing import Any

import click

from olmtool.actions.diff import compare as action
from olmtool.cli.registry_options import registry_options
from olmtool.cli.report_options import finish, read_report_options, report_options


@click.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--resources",
    metavar="PATH",
    multiple=True,
    help="Your own resources, as `kubectl get -o yaml` prints them: a file or a directory. "
    "Says which the upgrade would block on, reject or prune. Repeatable.",
)
@report_options
@registry_options
def diff(old: str, new: str, resources: tuple[str, ...], **flags: Any) -> None:
    """Say what changes for users between two releases, and whether that upgrade is safe.

    OLD and NEW are two bundles or two files of CRDs, on disk or as git:REV[:PATH], or bundle
    images as docker://REF or oci:PATH. The report reads as release notes, and ends with a verdict
    and the smallest version bump that fits.
    """
    options, config, output = read_report_options(flags)
    finish(action.diff(old, new, options, config, resources), output)
