"""Running the user's own programs, such as kustomize, helm and git."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from olmtool.core.errors import ProgramError


def run_program(
    command: Sequence[str],
    *,
    if_missing: str,
    if_failed: str,
    cwd: str | os.PathLike[str] | None = None,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Run a command, with no shell, and return its output.

    `if_missing` and `if_failed` are the advice for each failure; `env` adds to the environment.
    """
    program = shutil.which(command[0])
    if program is None:
        raise ProgramError(f"{command[0]} is not installed, or not on PATH", if_missing)
    try:
        done = subprocess.run(
            [program, *command[1:]],
            input=stdin,
            capture_output=True,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            check=False,
        )
    except OSError as error:
        raise ProgramError(f"cannot run {program}: {error.strerror}", if_missing) from None
    if done.returncode != 0:
        # The arguments are left out: they may hold values that are not for a log.
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise ProgramError(f"{command[0]} failed (exit {done.returncode}):\n{said}", if_failed)
    return done.stdout
