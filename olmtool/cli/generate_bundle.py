"""`olmtool generate bundle`."""

import sys
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from olmtool.actions.bundle_options import BundleOptions
from olmtool.actions.generate.bundle import Generation, generate_bundle
from olmtool.bundle.write import Plan, manifest_stream
from olmtool.cli.common import FINDINGS, is_verbose, verbose_option
from olmtool.cli.config_options import config_option, variant_option
from olmtool.cli.go_flags import GoFlagsCommand
from olmtool.cli.registry_options import registry_options
from olmtool.core.config import load_config
from olmtool.core.errors import UsageError
from olmtool.core.tree import display_path
from olmtool.report.generation import format_files, format_kept, format_notice, format_placements

_INPUT_FLAGS = ("input", "input_dir", "deploy_dir", "kustomize", "helm")

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class _OnePerLine(click.types.StringParamType):
    # Click would split a variable at every space, which an annotation or a path may hold.
    def split_envvar_value(self, rv: str) -> list[str]:
        return [line for line in rv.splitlines() if line]


def _one(flag: str, metavar: str, help: str) -> _Decorator:
    return click.option(flag, metavar=metavar, help=help)


def _many(flag: str, metavar: str, help: str) -> _Decorator:
    return click.option(
        flag, metavar=metavar, type=_OnePerLine(), multiple=True, help=f"{help} Repeatable."
    )


@click.command(cls=GoFlagsCommand)
@click.option("-v", "--version", metavar="VERSION", help="The release's semantic version.")
@_one("--package", "NAME", "The package. Default: projectName in PROJECT.")
@_many("--input", "PATH", "A file or directory of manifests, or - for stdin.")
@_one("--kustomize", "DIR", "Render this directory with kustomize.")
@_one("--helm", "CHART", "Render this chart with helm.")
@_many("--values", "FILE", "A values file for the chart.")
@_many("--set", "KEY=VALUE", "A value for the chart.")
@_one("--helm-namespace", "NAME", "The namespace to render for. Default: default.")
@_one("--helm-release", "NAME", "The release name. Default: the package.")
@_one("--input-dir", "DIR", "The same as --input.")
@_one("--deploy-dir", "DIR", "The same as --input.")
@_one("--crds-dir", "DIR", "Take the CRDs from here instead of from the input.")
@_one("--base-csv", "FILE", "The ClusterServiceVersion to start from.")
@_one("--kustomize-dir", "DIR", "Where bases/ is. Default: config/manifests.")
@_many("--extra-service-accounts", "NAMES", "More accounts whose roles go into the CSV.")
@_many(
    "--image", "[NAME=]REF", "The image of the manager, or of a container, variable or repository."
)
@click.option(
    "--use-image-digests/--no-use-image-digests",
    default=None,
    help="Pin every image to the digest that its registry gives.",
)
@_many("--patch", "FILE", "A merge patch or RFC 6902 patch for the CSV.")
@_one("--icon", "FILE", "The CSV's icon.")
@_one("--description-file", "FILE", "The CSV's description, in Markdown.")
@_one("--replaces", "NAME", "The CSV that this release replaces; `auto` is its channel's head.")
@_one("--against", "SOURCE", "What is published, for --replaces auto.")
@_many("--skips", "NAMES", "CSVs that this release skips.")
@_one("--skip-range", "RANGE", "Versions that may upgrade straight to this release.")
@_many("--csv-annotation", "KEY=VALUE", "An annotation on the CSV.")
@_many("--channels", "NAMES", "The bundle's channels. Default: alpha.")
@_one("--default-channel", "NAME", "The package's default channel.")
@_one("--openshift-versions", "RANGE", "Such as v4.12, =v4.12 or v4.12-v4.16.")
@_many("--bundle-annotation", "KEY=VALUE", "An annotation on the bundle, and an image label.")
@_one("--output-dir", "DIR", "Where the bundle goes. Default: bundle.")
@_one("--dockerfile", "FILE", "Where the Dockerfile goes. Default: bundle.Dockerfile.")
@click.option("--manifests/--no-manifests", default=None, help="Write only manifests/.")
@click.option("--metadata/--no-metadata", default=None, help="Write only metadata and Dockerfile.")
@click.option(
    "--overwrite/--no-overwrite", default=True, help="Replace existing metadata (default)."
)
@click.option("--clean/--no-clean", help="Also remove files that olmtool did not write.")
@click.option("--check/--no-check", help="Write nothing; print a diff and exit 1 if out of date.")
@click.option("--stdout", is_flag=True, help="Print the manifests instead of writing them.")
@click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
# operator-sdk takes this on every command, and it has no bearing on a bundle.
@click.option("--plugins", multiple=True, hidden=True, expose_value=False)
@config_option
@variant_option
@verbose_option
@registry_options
@click.pass_context
def bundle(
    context: click.Context,
    /,
    *,
    config: str | None,
    variant: str | None,
    check: bool,
    stdout: bool,
    quiet: bool,
    **flags: Any,
) -> None:
    """Generate a bundle from an operator's manifests.

    They come from --kustomize, --helm or --input, else from what olmtool.yaml names, else from
    stdin. NAMES is a comma list. A switch also takes a value, as in --overwrite=false.
    """
    if stdout and (check or flags["output_dir"]):
        other = "--check" if check else "--output-dir"
        raise UsageError(f"--stdout cannot be combined with {other}", "leave one of them out")
    writes = not stdout or bool(flags["metadata"])
    options = _options(context, flags, stdout)
    stdin = sys.stdin.buffer if sys.stdin else None
    generation = generate_bundle(options, load_config(config, variant), stdin)
    plan = generation.plan(manifests=not stdout) if writes else None
    for notice in (*generation.notices, *(plan.notices if plan else ())):
        click.echo(format_notice(notice), err=True)
    # Even with --quiet: a file left over from another tool would ship unseen.
    for path in plan.kept if plan else ():
        click.echo(format_kept(path), err=True)
    if plan and check:
        _check(context, generation, plan, quiet)
        return
    if plan:
        plan.apply()
    if stdout and generation.assembly:
        click.echo(manifest_stream(generation.assembly).encode(), nl=False)
    if not quiet:
        click.echo(_summary(generation, plan), err=stdout)


def _options(context: click.Context, flags: dict[str, Any], stdout: bool) -> BundleOptions:
    origins = {name: context.get_parameter_source(name) for name in _INPUT_FLAGS}
    if ParameterSource.COMMANDLINE in origins.values():
        # An input on the command line replaces the one in a variable, whatever its kind.
        for name, origin in origins.items():
            if origin is ParameterSource.ENVIRONMENT:
                del flags[name]
    manifests, metadata = flags.pop("manifests"), flags.pop("metadata")
    return BundleOptions(
        manifests=(stdout or not metadata) if manifests is None else manifests,
        metadata=not manifests if metadata is None else metadata,
        **flags,
    )


def _check(context: click.Context, generation: Generation, plan: Plan, quiet: bool) -> None:
    where = display_path(generation.output_dir)
    if diff := plan.diff():
        click.echo(diff, nl=False)
        click.echo(f"{where} is out of date: run this again without --check", err=True)
        context.exit(FINDINGS)
    if not quiet:
        click.echo(f"{where} is up to date", err=True)


def _summary(generation: Generation, plan: Plan | None) -> str:
    lines = []
    if generation.assembly:
        lines += format_placements(generation.assembly.placements, verbose=is_verbose())
    if plan:
        lines += format_files(generation.output_dir, plan.written, plan.removed)
    return "\n".join(lines)
