"""`olmtool generate`."""

import click

from olmtool.cli.common import LazyGroup, verbose_option


@click.group(
    cls=LazyGroup,
    lazy={
        "bundle": "olmtool.cli.generate_bundle:bundle",
        "kustomize": "olmtool.cli.generate_kustomize:kustomize",
    },
)
@verbose_option
def generate() -> None:
    """Generate a bundle, or the files that it is made from."""
