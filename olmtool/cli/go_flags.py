"""The spellings of Go's flag parser, which scripts written for operator-sdk use."""

import click

from olmtool.cli.common import Command
from olmtool.core.errors import UsageError


class GoFlagsCommand(Command):
    """Takes `--flag=true` and `--flag=false` for every switch, and `-v=VALUE`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name: option
            for option in self.params
            if isinstance(option, click.Option)
            for name in option.opts
        }
        respelt: list[str] = []
        remaining = iter(args)
        for argument in remaining:
            name, equals, value = argument.partition("=")
            option = options.get(name)
            if option is None:
                respelt.append(argument)
            elif not option.is_flag:
                given = value if equals else next(remaining, None)
                respelt += [name] if given is None else [name, given]
            elif not equals or _is_true(name, value):
                respelt.append(max(option.opts, key=len))  # for `-q`, click would load difflib
            else:
                respelt += option.secondary_opts[:1]
        return super().parse_args(ctx, respelt)


def _is_true(flag: str, value: str) -> bool:
    try:
        return bool(click.BOOL.convert(value, None, None))
    except click.BadParameter:
        raise UsageError(f"{flag} cannot be `{value}`", "give it true, false or no value") from None
