"""`olmtool bundle validate`: operator-sdk's spelling of `validate`."""

import click

from olmtool.cli import validate as main_command
from olmtool.cli.common import verbose_option


@click.command()
@click.argument("bundle")
@verbose_option
@click.pass_context
def validate(context: click.Context, bundle: str) -> None:
    """Check one bundle, as a scaffolded Makefile asks operator-sdk to."""
    context.invoke(main_command.validate, sources=(bundle,))
