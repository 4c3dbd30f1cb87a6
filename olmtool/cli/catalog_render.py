"""`olmtool catalog render`."""

import sys

import click

from olmtool.actions.catalog.render import RenderOptions, render_catalog, write_catalog
from olmtool.bundle.recipe import Notice
from olmtool.catalog.write import catalog_text
from olmtool.cli.common import verbose_option
from olmtool.cli.go_flags import GoFlagsCommand
from olmtool.cli.registry_options import registry_options
from olmtool.core.errors import UsageError
from olmtool.report.generation import format_notice

_FORMATS = ("json", "yaml")
_TO_CSV_METADATA = "bundle-object-to-csv-metadata"


@click.command(cls=GoFlagsCommand)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--format",
    type=click.Choice(_FORMATS),
    help="Default: json, or yaml if --output ends in .yaml or .yml.",
)
@click.option("--output", metavar="FILE", help="Write here, once all is rendered, not to stdout.")
@click.option(
    "--migrate-level",
    type=click.Choice(["none", _TO_CSV_METADATA]),
    help="Whole manifests (none, the default), or CSV metadata, which OpenShift 4.17+ needs.",
)
@click.option("--migrate", is_flag=True, help=f"Short for --migrate-level {_TO_CSV_METADATA}.")
@click.option(
    "--image-ref-template",
    "--alpha-image-ref-template",
    metavar="TEMPLATE",
    default="",
    help="The image of each bundle directory, from {{.Package}}, {{.Name}} and {{.Version}}.",
)
@click.option(
    "--reuse",
    metavar="CATALOG",
    multiple=True,
    help="Take a template's images from this rendered catalog. Repeatable.",
)
@registry_options
@verbose_option
def render(
    sources: tuple[str, ...],
    format: str | None,
    output: str | None,
    migrate_level: str | None,
    migrate: bool,
    image_ref_template: str,
    reuse: tuple[str, ...],
) -> None:
    """Print bundles, catalogs and templates as a file-based catalog.

    SOURCE is a bundle, a package directory, a catalog directory or file, a basic or semver
    template, an image (REF, docker://REF or oci:PATH), git:REV[:PATH], or - for stdin. An `image`
    in a template is pulled, unless --reuse has it or it is the path of a bundle directory, from
    the template's folder. The result is not validated.
    """
    if migrate and migrate_level == "none":
        raise UsageError("--migrate contradicts --migrate-level none", "give only one of them")
    if output in _FORMATS:  # in opm, --output is the long form of -o
        format, output = output, None
    options = RenderOptions(migrate or migrate_level == _TO_CSV_METADATA, image_ref_template, reuse)
    objects = render_catalog(sources, options, _warn, sys.stdin.buffer if sys.stdin else None)
    is_yaml = format == "yaml" if format else (output or "").endswith((".yaml", ".yml"))
    text = catalog_text(objects, "yaml" if is_yaml else "json")
    if output and output != "-":
        write_catalog(output, text)
    else:
        click.echo(text.encode(), nl=False)


def _warn(notice: Notice) -> None:
    click.echo(format_notice(notice), err=True)
