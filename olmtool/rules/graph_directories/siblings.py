"""A package's bundles as its graph sees them, worked out once for all of its submissions."""

from olmtool.catalog.package_directory import PackageDirectory
from olmtool.core.memo import remembered
from olmtool.upgrade.from_directory import Member, members_of


@remembered(1)
def siblings(package: PackageDirectory) -> list[Member]:
    """Oldest first."""
    return members_of(package.bundles)


def listing(package: PackageDirectory, channel: str) -> list[Member]:
    """Those that list the channel, oldest first."""
    return [member for member in siblings(package) if channel in member.channels]
