"""`olmtool bundle`."""

import click

from olmtool.cli.common import LazyGroup, verbose_option


@click.group(
    cls=LazyGroup,
    lazy={
        "build": "olmtool.cli.images:bundle_build",
        "pull": "olmtool.cli.images:bundle_pull",
        "push": "olmtool.cli.images:bundle_push",
        "validate": "olmtool.cli.bundle_validate:validate",
    },
)
@verbose_option
def bundle() -> None:
    """Check one bundle, or build, push and pull its image."""
