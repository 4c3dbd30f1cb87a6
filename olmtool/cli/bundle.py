"""`olmtool bundle`."""

import click

from olmtool.cli.common import LazyGroup, verbose_option


@click.group(cls=LazyGroup, lazy={"validate": "olmtool.cli.bundle_validate:validate"})
@verbose_option
def bundle() -> None:
    """Work with one bundle."""
