"""Every command of the command line, for tests that hold for all of them."""

import click

from olmtool.cli.main import olmtool


def all_commands(command=olmtool, words=()):
    """Each command and group, by the words that follow `olmtool`."""
    found = {words: command}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            found |= all_commands(command.get_command(context, name), (*words, name))
    return found


def options_of(command):
    return [param for param in command.params if isinstance(param, click.Option)]
