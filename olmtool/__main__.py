"""The entry point of the `olmtool` program."""

import gc
import sys


def main() -> None:
    # A run builds large trees without cycles, which the collector would only walk again and
    # again. It is told before the imports, since they are most of a short run.
    gc.set_threshold(200_000, 50, 100)
    from olmtool.cli.main import run

    code = run(sys.argv[1:])
    gc.freeze()  # Spares the interpreter one last collection on its way out.
    sys.exit(code)


if __name__ == "__main__":
    main()
