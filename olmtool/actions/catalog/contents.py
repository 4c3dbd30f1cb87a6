"""What a catalog holds: its packages, their channels with heads, and their bundles."""

from collections.abc import Sequence
from typing import NamedTuple

from olmtool.actions.catalog.change import EditableCatalog
from olmtool.catalog.model import BUNDLE_SCHEMA, CHANNEL_SCHEMA, PACKAGE_SCHEMA, CatalogPackage
from olmtool.upgrade.from_catalog import catalog_graph
from olmtool.upgrade.model import Release
from olmtool.upgrade.resolvers import Chain, v1_order


class ListedChannel(NamedTuple):
    name: str
    heads: tuple[str, ...]
    """Exactly one, in a valid catalog."""
    entries: tuple[str, ...]
    deprecation: str | None


class ListedBundle(NamedTuple):
    name: str
    version: str | None
    image: str
    channels: tuple[str, ...]
    deprecation: str | None


class ListedPackage(NamedTuple):
    name: str
    default_channel: str
    channels: tuple[ListedChannel, ...]
    bundles: tuple[ListedBundle, ...]
    """From the lowest version to the highest."""
    deprecation: str | None


def list_catalog(catalog: EditableCatalog, packages: Sequence[str] = ()) -> list[ListedPackage]:
    """A file that does not load is an error, since the list would silently lack its content."""
    for file in catalog.catalog.files:
        for document in file.require_documents() if not catalog.template else ():
            if not document["schema"].text:
                raise document.error(
                    "this is not a catalog object: it has no `schema`",
                    "give a catalog; in one, list other files in .indexignore",
                )
    names = sorted(set(map(catalog.choose_package, packages))) or catalog.package_names
    return [_listed(catalog.catalog.packages[name]) for name in names]


def _listed(package: CatalogPackage) -> ListedPackage:
    graph = catalog_graph(package)
    messages = {
        (entry["reference"]["schema"].text, entry["reference"]["name"].text): entry["message"].text
        for node in package.deprecations
        for entry in node["entries"]
    }
    channels = tuple(
        ListedChannel(
            channel.name,
            tuple(head.name for head in Chain.of(channel).heads),
            tuple(entry.name for entry in channel.entries),
            messages.get((CHANNEL_SCHEMA, channel.name)),
        )
        for channel in graph.channels
    )
    members = {channel.name: set(channel.entries) for channel in channels}
    bundles = tuple(
        ListedBundle(
            bundle.name,
            bundle.version.text if bundle.version else None,
            bundle.image,
            tuple(name for name, entries in members.items() if bundle.name in entries),
            messages.get((BUNDLE_SCHEMA, bundle.name)),
        )
        for bundle in sorted(package.bundles, key=lambda b: v1_order(Release(b.name, b.version)))
    )
    deprecation = messages.get((PACKAGE_SCHEMA, ""))
    return ListedPackage(package.name, graph.default_channel, channels, bundles, deprecation)
