"""`olmtool validate`."""

import click

from olmtool.cli.common import FINDINGS, verbose_option


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="How to print the report.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning"]),
    default="error",
    show_default=True,
    help="The lowest severity that gives exit code 1.",
)
@verbose_option
@click.pass_context
def validate(context: click.Context, sources: tuple[str, ...], format: str, fail_on: str) -> None:
    """Check bundles, and report every problem at its line.

    SOURCE is a bundle directory; the default is ./bundle.
    """
    from olmtool.actions import validate as action
    from olmtool.core.findings import Severity
    from olmtool.report.json import format_json
    from olmtool.report.text import format_text

    report = action.validate(sources or ["bundle"], fail_on=Severity(fail_on))
    click.echo(format_json(report) if format == "json" else format_text(report))
    context.exit(0 if report.passed else FINDINGS)
