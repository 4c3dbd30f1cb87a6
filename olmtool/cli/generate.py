"""`olmtool generate`."""

import click

from olmtool.cli.common import LazyGroup, verbose_option


@click.group(
    cls=LazyGroup,
    lazy={
        "bundle": "olmtool.cli.generate_bundle:bundle",
        "install": "olmtool.cli.generate_install:install",
        "kustomize": "olmtool.cli.generate_kustomize:kustomize",
    },
)
@verbose_option
def generate() -> None:
    """Generate a bundle, the files that it is made from, or those that install it."""
