"""Timing whole processes."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from olmtool.core.workers import available_cores

OLMTOOL = (sys.executable, "-m", "olmtool")

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# An installed package has its byte code; without it, every run would time Python's compiler.
_ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}


class BenchmarkError(Exception):
    """A case cannot be measured."""


class NotInstalled(BenchmarkError):
    """A case needs a program that has no stand-in. The other cases go on."""


class Command(NamedTuple):
    """One contender. Every run starts in a new directory that holds only `files`."""

    label: str
    argv: Sequence[str | Path]
    stdin: Path | None = None
    files: Sequence[Path] = ()
    exit_codes: Sequence[int] = (0,)
    each: Sequence[Path] = ()
    """If given, a run is one process for each of these, which is its last argument."""
    on_every_core: bool = False
    """Whether those processes run side by side, rather than in turn."""
    before: Callable[[], None] | None = None
    """Called before each run, and not timed."""
    is_long: bool = False
    """It runs once, with no warm-up."""


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


class Match(NamedTuple):
    olmtool: Command
    baseline: Command


@cache
def launchers() -> ProcessPoolExecutor:
    """Call it early: a process's peak memory is at least that of the one that started it."""
    pool = ProcessPoolExecutor(available_cores())
    pool.submit(int).result()
    return pool


def compare(commands: Sequence[Command], runs: int) -> list[Cost]:
    """Each command's median times and highest peak. They take turns, so noise hits all alike."""
    for command in commands:
        if not command.is_long:
            _run(command)  # fills the page cache and compiles byte code
    measured: list[list[Cost]] = [[] for _ in commands]
    for _ in range(runs):
        for command, costs in zip(commands, measured, strict=True):
            if not (costs and command.is_long):
                costs.append(_run(command))
    return [
        Cost(
            statistics.median(cost.wall_seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.peak_bytes for cost in costs),
        )
        for costs in measured
    ]


def _run(command: Command) -> Cost:
    if command.before:
        command.before()
    alone = command._replace(before=None, each=())
    processes = [alone._replace(argv=[*command.argv, path]) for path in command.each] or [alone]
    if command.on_every_core:
        started = time.perf_counter()
        costs = list(launchers().map(_run_process, processes))
        wall_seconds = time.perf_counter() - started
    else:
        costs = [launchers().submit(_run_process, process).result() for process in processes]
        wall_seconds = sum(cost.wall_seconds for cost in costs)
    return Cost(
        wall_seconds,
        sum(cost.cpu_seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
    )


def _run_process(command: Command) -> Cost:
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
