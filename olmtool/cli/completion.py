"""`olmtool completion`, and the answers that its scripts ask for."""

import click
from click.shell_completion import (
    BashComplete,
    CompletionItem,
    FishComplete,
    ShellComplete,
    ZshComplete,
)

from olmtool.cli.common import COMPLETION_VARIABLE, Command, verbose_option
from olmtool.core.errors import UsageError


class _OrFiles(ShellComplete):
    """A SOURCE is no `click.Path`, and a shell with our script no longer offers files by itself."""

    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        found = super().get_completions(args, incomplete)
        if found or incomplete.startswith("-"):
            return found
        return [CompletionItem(incomplete, type="file")]


class _Bash(_OrFiles, BashComplete):
    pass


class _Zsh(_OrFiles, ZshComplete):
    pass


class _Fish(_OrFiles, FishComplete):
    pass


_SHELLS: dict[str, type[ShellComplete]] = {"bash": _Bash, "zsh": _Zsh, "fish": _Fish}


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@verbose_option
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes olmtool's commands in a shell.

    \b
    bash, in ~/.bashrc:   eval "$(olmtool completion bash)"
    zsh, after compinit:  eval "$(olmtool completion zsh)"
    fish, in config.fish: olmtool completion fish | source
    """
    click.echo(answer(context.find_root().command, f"{shell}_source"))


def answer(root: click.Command, instruction: str) -> str:
    """`instruction` is click's: SHELL_source for the script, SHELL_complete for the candidates."""
    shell, _, wanted = instruction.partition("_")
    if shell not in _SHELLS or wanted not in ("source", "complete"):
        raise UsageError(
            f"{COMPLETION_VARIABLE} is set to `{instruction}`",
            "unset it; `olmtool completion --help` says how to set up completion",
        )
    completer = _SHELLS[shell](root, {}, "olmtool", COMPLETION_VARIABLE)
    return completer.source() if wanted == "source" else completer.complete()
