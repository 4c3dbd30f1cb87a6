"""A progress bar on stderr, for a person at a terminal."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_WORTH_A_BAR = 0.3
"""For a shorter transfer it would only flicker."""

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
def transfer_bar() -> Iterator[_Update | None]:
    """The same for bytes, from any thread. It shows only while some are on their way, so that
    what a command prints afterwards is not drawn over."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    import threading

    lock, owner = threading.Lock(), os.getpid()
    with ExitStack() as stack:
        draw: _Update | None = None
        next_frame: float | None = None

        def update(done: int, total: int) -> None:
            nonlocal draw, next_frame
            if os.getpid() != owner:  # a forked worker
                return
            with lock:
                if done >= total:
                    stack.close()
                    draw = next_frame = None
                elif next_frame is None:
                    next_frame = time.monotonic() + _SECONDS_WORTH_A_BAR
                elif time.monotonic() >= next_frame:
                    bar = _rich_bar("transferring", total, in_bytes=True)
                    draw = draw or stack.enter_context(bar)
                    draw(done, total)
                    next_frame = time.monotonic() + _SECONDS_BETWEEN_FRAMES

        yield update


@contextmanager
def _rich_bar(title: str, total: int, *, in_bytes: bool = False) -> Iterator[_Update]:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress

    bar = Progress(
        title,
        BarColumn(),
        DownloadColumn() if in_bytes else MofNCompleteColumn(),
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
