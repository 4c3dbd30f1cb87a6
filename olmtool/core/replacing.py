"""Like `olmtool.core.files`, for content that is too large to hold in memory."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from olmtool.core.errors import OutputError
from olmtool.core.location import Location
from olmtool.core.tree import display_path


@contextmanager
def replacing(directory: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yields a folder in which to make `names`, which then replace those of `directory`.

    After a failure, `directory` is as it was.
    """
    from olmtool.core.signals import uninterrupted
    from olmtool.core.staging import move_in, staged_path, staging_area

    targets = [Path(os.path.realpath(directory), name) for name in names]
    try:
        with staging_area(targets[0].parent):
            yield staged_path(targets[0]).parent
            with uninterrupted(), ExitStack() as undo:
                for target in targets:
                    move_in(target, undo)
                undo.pop_all()
    except OSError as error:
        shown = display_path(targets[0] if len(targets) == 1 else directory)
        raise OutputError(
            f"cannot write {shown}: {error.strerror or error}",
            "nothing was changed; check the path, its permissions and the free space",
            Location(shown),
        ) from None
