"""Where a new release joins a channel when its version decides."""

from typing import NamedTuple

from olmtool.core.versions import Version
from olmtool.upgrade.model import Channel, Graph
from olmtool.upgrade.resolvers import Chain


class Splice(NamedTuple):
    """Each is a name, or empty."""

    replaces: str
    replaced_by: str


def splice_by_version(graph: Graph, channel: Channel, name: str, version: Version) -> Splice:
    """The link of the channel's `replaces` chain that the release goes into.

    Skipped entries are passed over, since OLM v0 disregards their edges.
    """
    chain = Chain.of(channel)
    splice = Splice(chain.walk[0].name if chain.walk else "", "")
    for entry in chain.walk:
        release = graph.releases.get(entry.name)
        if entry.name in chain.skipped or not (release and release.version):
            break
        if release.version <= version:
            break
        splice = Splice("" if entry.replaces == name else entry.replaces, entry.name)
    return splice
