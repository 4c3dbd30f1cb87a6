"""`olmtool bundle`."""

import click

from olmtool.cli.common import LazyGroup, verbose_option


@click.group(
    cls=LazyGroup,
    lazy={
        "build": "olmtool.cli.bundle_image:build",
        "pull": "olmtool.cli.bundle_image:pull",
        "push": "olmtool.cli.bundle_image:push",
        "validate": "olmtool.cli.bundle_validate:validate",
    },
)
@verbose_option
def bundle() -> None:
    """Work with one bundle."""
