"""`olmtool generate kustomize manifests`."""

import sys
from pathlib import Path

import click

from olmtool.actions.generate_base import Listing, Maintainer, generate_base
from olmtool.cli.common import verbose_option
from olmtool.cli.config_options import config_option, variant_option
from olmtool.cli.go_flags import GoFlagsCommand
from olmtool.core.config import load_config
from olmtool.core.tree import display_path

_DIRECTORY = click.Path(file_okay=False, path_type=Path)


@click.group()
@verbose_option
def kustomize() -> None:
    """Generate the kustomize files that a bundle is built from."""


@kustomize.command(cls=GoFlagsCommand)
@click.option("--package", metavar="NAME", help="Default: from olmtool.yaml, else from PROJECT.")
@click.option(
    "--input-dir",
    type=_DIRECTORY,
    help="Where bases/ has the existing base CSV. Default: config/manifests.",
)
@click.option(
    "--output-dir",
    type=_DIRECTORY,
    help="Where to write bases/ and kustomization.yaml. Default: config/manifests.",
)
@click.option(
    "--apis-dir",
    metavar="DIRECTORY",
    expose_value=False,
    help="Accepted for operator-sdk's sake. The Go types are not read.",
)
@click.option(
    "--interactive/--no-interactive",
    default=True,
    help="Ask for the details of a new base. Default: yes, on a terminal.",
)
@click.option("-q", "--quiet", is_flag=True, help="Do not list the files written.")
@config_option
@variant_option
@verbose_option
def manifests(
    *,
    package: str | None,
    input_dir: Path | None,
    output_dir: Path | None,
    config: str | None,
    variant: str | None,
    interactive: bool,
    quiet: bool,
) -> None:
    """Create the base CSV and kustomization.yaml, if they do not exist.

    An existing base is kept as it is: its descriptors are not refreshed from Go markers.
    """
    can_ask = interactive and all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    settings = load_config(config, variant)
    base = generate_base(package, input_dir, output_dir, settings, _ask if can_ask else Listing)
    for path in () if quiet else base.written:
        click.echo(f"wrote {display_path(path)}", err=True)
    shown = display_path(base.path)
    # Even with --quiet, which the scaffolded Makefile always passes.
    if base.is_new:
        note = f"{shown} is new: replace its placeholders. Descriptors are not read from Go markers"
    else:
        note = f"the descriptors in {shown} were not refreshed from Go markers; edit them there"
    click.echo(f"note: {note}", err=True)


def _ask() -> Listing:
    click.echo("There is no base CSV yet. An empty answer leaves a placeholder.", err=True)
    return Listing(
        _answer("Display name"),
        _answer("Description"),
        _answer("Provider's name"),
        _answer("Provider's URL"),
        _items(_answer("Keywords, with commas between")),
        _ask_maintainers(),
    )


def _ask_maintainers() -> list[Maintainer]:
    while True:
        answer = _answer("Maintainers as NAME:EMAIL, with commas between")
        parts = [item.rpartition(":") for item in _items(answer)]
        if all(name and "@" in email for name, _, email in parts):
            return [Maintainer(name.strip(), email.strip()) for name, _, email in parts]
        click.echo("Give each as a name, a colon and an email address.", err=True)


def _answer(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False, err=True)).strip()


def _items(answer: str) -> list[str]:
    return [item.strip() for item in answer.split(",") if item.strip()]
