"""`olmtool generate install`."""

from typing import Any

import click

from olmtool.actions.generate.install import InstallOptions, generate_install
from olmtool.bundle.format import INSTALL_MODES
from olmtool.cli.common import verbose_option
from olmtool.cli.config_options import config_option, variant_option
from olmtool.core.config import load_config
from olmtool.core.files import write_file
from olmtool.report.wording import one_line
from olmtool.upgrade.model import Olm


@click.command()
@click.argument("bundle", required=False)
@click.option(
    "--catalog-image", metavar="REF", required=True, help="The catalog that has the release."
)
@click.option(
    "--olm",
    type=click.Choice([olm.value for olm in Olm]),
    default=Olm.V0.value,
    help="The OLM that the cluster runs. Default: v0.",
)
@click.option(
    "-n",
    "--namespace",
    metavar="NAME",
    help="Where the operator runs. Default: the CSV's suggestion, else the package's name.",
)
@click.option(
    "--install-mode",
    type=click.Choice(INSTALL_MODES),
    help="Default: what the targets imply; with none, AllNamespaces, else OwnNamespace.",
)
@click.option(
    "--target-namespace",
    "target_namespaces",
    metavar="NAME",
    multiple=True,
    help="A namespace for the operator to watch. Repeatable.",
)
@click.option(
    "--channel",
    metavar="NAME",
    help="Default: the bundle's default channel if it is in it, else its first.",
)
@click.option(
    "--approval",
    type=click.Choice(["Automatic", "Manual"], case_sensitive=False),
    default="Automatic",
    help="Automatic follows the channel. Manual installs this release and waits before upgrades.",
)
@click.option(
    "--extract-content",
    is_flag=True,
    help="OLM v0: serve the catalog with the cluster's opm, as an image built on scratch needs.",
)
@click.option(
    "--existing-namespace",
    is_flag=True,
    help="Leave out the Namespace and the OperatorGroup, because the cluster has them.",
)
@click.option(
    "--installer-account/--no-installer-account",
    default=True,
    help="OLM v1: include an account with the rights to install the bundle. Default: yes.",
)
@click.option("-o", "--output", metavar="FILE", default="-", help="Default: standard output.")
@config_option
@variant_option
@verbose_option
def install(
    *,
    bundle: str | None,
    olm: str,
    approval: str,
    output: str,
    config: str | None,
    variant: str | None,
    **flags: Any,
) -> None:
    """Print what a cluster applies to install BUNDLE (default: ./bundle) from a catalog.

    For OLM v0: a Namespace, CatalogSource, OperatorGroup and Subscription. For OLM v1: a
    Namespace, ClusterCatalog, installer account and ClusterExtension.
    """
    options = InstallOptions(olm=Olm(olm), manual_approval=approval == "Manual", **flags)
    result = generate_install(bundle, options, load_config(config, variant))
    if output == "-":
        click.echo(result.text, nl=False)
    else:
        write_file(output, result.text)
        click.echo(f"wrote {output}", err=True)
    for note in result.notes:
        click.echo(f"note: {one_line(note)}", err=True)
