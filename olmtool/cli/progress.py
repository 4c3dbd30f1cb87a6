"""A progress bar on stderr, for a person at a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_SECONDS_BETWEEN_FRAMES = 0.1

_Update = Callable[[int, int], None]


@contextmanager
def progress_bar(title: str) -> Iterator[_Update | None]:
    """Gives a function of (done, total), or None if nobody is watching. Leaves no trace."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    with ExitStack() as stack:
        draw: _Update | None = None
        drawn_at = 0.0

        def update(done: int, total: int) -> None:
            nonlocal draw, drawn_at
            if total > 1 and time.monotonic() - drawn_at >= _SECONDS_BETWEEN_FRAMES:
                draw = draw or stack.enter_context(_rich_bar(title, total))
                draw(done, total)
                drawn_at = time.monotonic()

        yield update


@contextmanager
def _rich_bar(title: str, total: int) -> Iterator[_Update]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    bar = Progress(
        title,
        BarColumn(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        # No thread and no proxy streams: worker processes may be forked while the bar shows.
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(title, total=total)
    with bar:
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
