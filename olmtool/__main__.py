"""The entry point of the `olmtool` program."""

import contextlib
import gc
import os
import sys


def main() -> None:
    # A run builds large trees without cycles, which the collector would only walk again and
    # again. It is told before the imports, since they are most of a short run.
    gc.set_threshold(200_000, 50, 100)
    try:
        from olmtool.cli.main import run

        code = run(sys.argv[1:])
    except KeyboardInterrupt:  # during the imports
        code = 130
    _exit_at_once(code)


def _exit_at_once(code: int) -> None:
    """Every file is closed by now, and freeing each object in turn would only take time."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):  # `run` has reported it
            stream.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
