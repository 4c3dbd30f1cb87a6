"""Lists inside a sentence."""

from collections.abc import Iterable


def some_of(words: Iterable[str], limit: int = 3) -> str:
    """`a, b and c`, or `a, b, c and 4 more`. Repeats are dropped."""
    items = list(dict.fromkeys(words))
    if len(items) > limit + 1:
        items[limit:] = [f"{len(items) - limit} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
