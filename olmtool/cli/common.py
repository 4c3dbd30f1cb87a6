"""What the commands share."""

import importlib
from collections.abc import Mapping
from typing import Any

import click

FINDINGS = 1
COULD_NOT_RUN = 2

COMPLETION_VARIABLE = "_OLMTOOL_COMPLETE"

_VERBOSE = "olmtool.verbose"


class LazyGroup(click.Group):
    """Imports a subcommand only when it is called, since start-up is most of a short run."""

    def __init__(self, *args: Any, lazy: Mapping[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lazy = lazy

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self._lazy, *self.commands})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return super().get_command(ctx, cmd_name)
        module, _, attribute = self._lazy[cmd_name].partition(":")
        command: click.Command = getattr(importlib.import_module(module), attribute)
        return command


def _remember_verbose(context: click.Context, _: click.Parameter, value: bool) -> None:
    if value:
        context.meta[_VERBOSE] = True


# Every group and command carries it, because operator-sdk takes it anywhere on the line.
verbose_option = click.option(
    "--verbose", is_flag=True, expose_value=False, callback=_remember_verbose, help="Say more."
)


def is_verbose() -> bool:
    return _VERBOSE in click.get_current_context().meta
