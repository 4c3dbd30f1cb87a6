"""`olmtool publish`."""

from typing import Any

import click

from olmtool.actions.publish.submission import (
    PreparedSubmission,
    PublishOptions,
    prepare_submission,
    submit,
)
from olmtool.catalog.ci_config import UpdateGraph
from olmtool.cli.common import FINDINGS, is_verbose, verbose_option
from olmtool.cli.config_options import config_option, variant_option
from olmtool.core.config import load_config
from olmtool.hub.hubs import HUBS
from olmtool.report.formats import format_report
from olmtool.report.wording import one_line
from olmtool.sources.resolve import open_bundle


@click.command()
@click.argument("hub", type=click.Choice(list(HUBS)))
@click.argument("bundle")
@click.option("--repo", metavar="DIR", help="A clone of the hub. Default: one in the cache.")
@click.option(
    "--fork",
    metavar="OWNER/NAME",
    help="The fork to push to. Default: yours, which is created if need be.",
)
@click.option("--no-push", is_flag=True, help="Stop after the commit.")
@click.option("--dry-run", is_flag=True, help="Stop before the commit, and list its files.")
@click.option(
    "--reviewer",
    "reviewers",
    metavar="LOGIN",
    multiple=True,
    help="For a new package: who may approve its releases. Repeatable. Default: you.",
)
@click.option(
    "--update-graph",
    type=click.Choice([mode.value for mode in UpdateGraph]),
    help="For a new package: where its edges come from.",
)
@config_option
@variant_option
@verbose_option
def publish(hub: str, bundle: str, config: str | None, variant: str | None, **flags: Any) -> None:
    """Check a bundle as a hub would, and open the pull request that adds it.

    The token comes from GITHUB_TOKEN or GH_TOKEN. Running the command again repeats nothing.
    """
    options = PublishOptions(**flags)
    prepared = prepare_submission(hub, open_bundle(bundle), options, load_config(config, variant))
    if prepared.already_published:
        click.echo(f"{prepared.place.path} is published already, with the same content")
        return
    for note in prepared.notes:
        click.echo(one_line(f"note: {note}"), err=True)
    click.echo(format_report(prepared.report, "text", verbose=is_verbose()))
    if not prepared.report.passed:
        click.echo(f"nothing was committed; {prepared.place.path} stands for {bundle}", err=True)
        click.get_current_context().exit(FINDINGS)
    if options.dry_run:
        _show_plan(prepared)
        return
    done = submit(prepared)
    where = f"{done.branch} in {prepared.state.checkout.directory}"
    click.echo(f"{'committed' if done.changed else 'unchanged:'} {done.commit} on {where}")
    if done.pull_request_url:
        click.echo(f"pull request: {done.pull_request_url}")


def _show_plan(prepared: PreparedSubmission) -> None:
    click.echo(f"would commit `{prepared.title}` on {prepared.branch}:")
    for path in sorted(prepared.files):
        click.echo(f"  {one_line(path)}")
    if not prepared.options.no_push:
        click.echo(f"would push it to a fork, and open a pull request to {prepared.hub.upstream}")
