"""A package's bundles as its graph sees them, worked out once for all of its submissions."""

import functools
from collections.abc import Iterable

from olmtool.catalog.package_directory import PackageDirectory
from olmtool.upgrade.from_directory import Member, members_of

_MOST_NAMES = 4


@functools.lru_cache(maxsize=1)
def siblings(package: PackageDirectory) -> list[Member]:
    """Oldest first."""
    return members_of(package.bundles)


def listing(package: PackageDirectory, channel: str) -> list[Member]:
    """Those that list the channel, oldest first."""
    return [member for member in siblings(package) if channel in member.channels]


def in_words(names: Iterable[str]) -> str:
    """A few names in full; of many, the first and the last."""
    *others, last = dict.fromkeys(names)
    if len(others) >= _MOST_NAMES:
        return f"{len(others) + 1} releases from {others[0]} to {last}"
    return f"{', '.join(others)} and {last}" if others else last
