"""Timing whole processes."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# An installed package has its byte code; without it, every run would time Python's compiler.
_ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}


class BenchmarkError(Exception):
    """A case cannot be measured."""


class Command(NamedTuple):
    """One contender. Every run starts in a new directory that holds only `files`."""

    label: str
    argv: Sequence[str | Path]
    stdin: Path | None = None
    files: Sequence[Path] = ()
    exit_codes: Sequence[int] = (0,)


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def compare(commands: Sequence[Command], runs: int) -> list[Cost]:
    """Each command's median times and highest peak. They take turns, so noise hits all alike."""
    for command in commands:
        _run(command)  # fills the page cache and compiles byte code
    rounds = [[_run(command) for command in commands] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.wall_seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.peak_bytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def _run(command: Command) -> Cost:
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile() as log:
        for file in command.files:
            shutil.copy(file, directory)
        started = time.perf_counter()
        # A pipe, because operator-sdk refuses a redirected file.
        with subprocess.Popen(
            command.argv,
            cwd=directory,
            env=_ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        ) as process:
            assert process.stdin is not None
            with contextlib.suppress(BrokenPipeError), process.stdin as pipe:
                if command.stdin:
                    with command.stdin.open("rb") as source:
                        shutil.copyfileobj(source, pipe)
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in command.exit_codes:
            log.seek(0)
            output = log.read().decode(errors="replace")
            raise BenchmarkError(f"{command.label} exited with {process.returncode}:\n{output}")
    return Cost(wall_seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT)
