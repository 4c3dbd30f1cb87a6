"""The options of every command that reads `olmtool.yaml`."""

import click

config_option = click.option(
    "--config",
    metavar="FILE",
    help="Read the settings from this file. Default: olmtool.yaml, if there is one.",
)

variant_option = click.option(
    "--variant", metavar="NAME", help="Apply this variant from the settings file."
)
