"""The graph that follows a published one: replaced as a whole, or with bundles added."""

from collections.abc import Sequence

from olmtool.bundle import format
from olmtool.bundle.model import Bundle
from olmtool.catalog.release_config import read_release_config
from olmtool.core.openshift import parse_openshift_versions
from olmtool.upgrade.analysis import Upgrades
from olmtool.upgrade.from_directory import bundle_entry, bundle_release
from olmtool.upgrade.model import Channel, EdgeNodes, Entry, Graph


def counterpart(graph: Graph, published: Sequence[Upgrades]) -> Upgrades | None:
    """Of a package's published graphs, the one for the same OpenShift release, or the newest."""
    shared = (old for old in published[::-1] if set(old.graph.openshift) & set(graph.openshift))
    return next(shared, published[-1] if published else None)


def replacing(new: Upgrades, published: Graph) -> Upgrades:
    """Whatever a channel once had is a start in it."""
    old_channels = {channel.name: channel for channel in published.channels}

    def with_former(channel: Channel) -> Channel:
        if channel.name not in old_channels:
            return channel
        known = {start.name for start in new.graph.starts(channel)}
        gone = (
            old for old in published.starts(old_channels[channel.name]) if old.name not in known
        )
        # A bundle that the channel does not reach has no users unless it is published.
        installed = (release for release in channel.former if release.name in published.releases)
        return channel._replace(former=(*installed, *gone))

    graph = new.graph._replace(channels=[with_former(channel) for channel in new.graph.channels])
    return Upgrades(graph, published, new.before)


def is_meant_for(bundle: Bundle, graph: Graph) -> bool:
    """Whether the catalog of that OpenShift release would get the bundle."""
    versions = parse_openshift_versions(bundle.annotations[format.OPENSHIFT_VERSIONS_KEY].literal)
    return not (versions and graph.openshift) or any(map(versions.includes, graph.openshift))


def with_bundle(graph: Graph, bundle: Bundle) -> Graph:
    """As `catalog add` would leave it. An entry that is already there keeps its edges."""
    release = bundle_release(bundle)
    if release is None:
        return graph
    if known := graph.releases.get(release.name):
        release = release._replace(deprecated=known.deprecated)
        return graph._replace(releases={**graph.releases, release.name: release})
    channels = {channel.name: channel for channel in graph.channels}
    for name, entry in _entries_by_channel(bundle).items():
        channel = channels.get(name) or Channel(name, (), bundle.annotations[format.CHANNELS_KEY])
        channels[name] = channel._replace(entries=(*channel.entries, entry))
    graph = graph._replace(
        channels=[channels[name] for name in sorted(channels)],
        releases={**graph.releases, release.name: release},
    )
    default = bundle.default_channel or graph.default_channel or next(iter(channels), "")
    if default == graph.default_channel:
        return graph
    node = bundle.annotations[format.DEFAULT_CHANNEL_KEY]
    return graph._replace(default_channel=default, default_channel_node=node)


def _entries_by_channel(bundle: Bundle) -> dict[str, Entry]:
    """A hub takes the edges from release-config.yaml where there is one, and not from the CSV."""
    own = bundle_entry(bundle)
    config = read_release_config(bundle)
    entries = {}
    for item in config.releases if config else ():
        if item.replaces or item.skips or item.skip_range:
            at = EdgeNodes(item.node, *(item.node[k] for k in ("replaces", "skips", "skipRange")))
            entry = Entry(own.name, item.replaces, item.skips, item.skip_range, at)
            entries.update(dict.fromkeys(item.channels, entry))
    return entries or dict.fromkeys(bundle.channels, own)
