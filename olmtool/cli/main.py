"""The `olmtool` command: its subcommands, and what a failure looks like."""

import os
import sys

import click

from olmtool import __version__
from olmtool.cli.common import COMPLETION_VARIABLE, COULD_NOT_RUN, LazyGroup, verbose_option
from olmtool.core.errors import OlmtoolError

_INTERRUPTED = 130
_PIPE_CLOSED = 141


@click.group(
    cls=LazyGroup,
    lazy={
        "bundle": "olmtool.cli.bundle:bundle",
        "completion": "olmtool.cli.completion:completion",
        "diff": "olmtool.cli.diff:diff",
        "explain": "olmtool.cli.rules:explain",
        "catalog": "olmtool.cli.catalog:catalog",
        "generate": "olmtool.cli.generate:generate",
        "graph": "olmtool.cli.graph:graph",
        "init": "olmtool.cli.init:init",
        "release": "olmtool.cli.release:release",
        "publish": "olmtool.cli.publish:publish",
        "rules": "olmtool.cli.rules:rules",
        "validate": "olmtool.cli.validate:validate",
    },
    context_settings={"help_option_names": ["-h", "--help"], "auto_envvar_prefix": "OLMTOOL"},
)
@click.version_option(__version__, prog_name="olmtool")
@verbose_option
def olmtool() -> None:
    """Generate, check and release Kubernetes operator bundles for OLM.

    Exit codes: 0 passed, 1 findings or differences, 2 could not run.
    """


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    try:
        # Not click's own `main`: it gives a closed pipe and Ctrl-C the exit code of findings.
        try:
            if instruction := os.environ.get(COMPLETION_VARIABLE):
                from olmtool.cli.completion import answer

                click.echo(answer(olmtool, instruction))
                return 0
            with olmtool.make_context("olmtool", list(arguments)) as context:
                olmtool.invoke(context)
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return COULD_NOT_RUN
    except OlmtoolError as error:
        return _fail(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        advice = "check the path, its permissions and the free space, then run the command again"
        return _fail(OlmtoolError(f"{where}{error.strerror or error}", advice))
    except (KeyboardInterrupt, click.Abort):
        click.echo("interrupted", err=True)
        return _INTERRUPTED
    return 0


def _fail(error: OlmtoolError) -> int:
    from olmtool.report.text import format_error

    click.echo(format_error(error), err=True)
    return COULD_NOT_RUN
