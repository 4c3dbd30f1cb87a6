"""What an edit does to a package: the faults that it adds, and those that were there."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from olmtool.catalog.model import Catalog
from olmtool.core.findings import Finding, Severity, Skipped
from olmtool.rules.engine import Outcome, check_catalog, check_graph, in_order
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import Shelf
from olmtool.upgrade.analysis import Upgrades
from olmtool.upgrade.from_catalog import catalog_graph
from olmtool.upgrade.model import Graph

# These stop an edit even as warnings, when only OLM v1 is affected.
_STRANDING = ("graph/stranded", "graph/removed-version-stranded")
# All that is wrong with a package that waits for its first bundle.
_UNSTARTED = (
    "catalog/channel-empty",
    "catalog/default-channel-invalid",
    "graph/default-channel-missing",
)


class Verdict(NamedTuple):
    blocking: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    """Those that the edit adds."""
    inherited: tuple[Finding, ...] = ()
    """Errors that were there before, and are no worse."""
    skipped: tuple[Skipped, ...] = ()


def judge_edit(
    before: Catalog, after: Catalog, packages: Collection[str], abandoned: Collection[str] = ()
) -> Verdict:
    """Users of the `abandoned` bundles need no way forward once their bundle is gone."""
    old, _ = in_order(_check(before, None, packages, ()))
    new, skipped = in_order(_check(after, before, packages, abandoned))
    blocking, warnings, inherited = [], [], []
    for finding in new:
        if _was_there(finding, old):
            if finding.severity is Severity.ERROR:
                inherited.append(finding)
        elif finding.severity is Severity.ERROR or finding.rule in _STRANDING:
            blocking.append(finding)
        elif finding.severity is Severity.WARNING:
            warnings.append(finding)
    return Verdict(tuple(blocking), tuple(warnings), tuple(inherited), skipped)


def _check(
    catalog: Catalog, before: Catalog | None, names: Collection[str], abandoned: Collection[str]
) -> Iterator[Outcome]:
    selection = Selection()
    packages = [catalog.packages[name] for name in names if name in catalog.packages]
    outcomes = list(check_catalog(Shelf(catalog), selection))
    for package in packages:
        graph = catalog_graph(package)
        if before and package.name in before.packages:
            graph = _with_former(graph, catalog_graph(before.packages[package.name]), abandoned)
        outcomes += check_graph(Upgrades(graph), selection)
    unstarted = all(not package.channels and not package.bundles for package in packages)
    return (outcome for outcome in outcomes if not (unstarted and outcome.rule in _UNSTARTED))


def _with_former(graph: Graph, before: Graph, abandoned: Collection[str]) -> Graph:
    starts = {channel.name: before.starts(channel) for channel in before.channels}
    channels = []
    for channel in graph.channels:
        accounted = {*abandoned, *(entry.name for entry in channel.entries)}
        former = (start for start in starts.get(channel.name, ()) if start.name not in accounted)
        channels.append(channel._replace(former=tuple(former)))
    return graph._replace(channels=channels)


def _was_there(finding: Finding, old: Collection[Finding]) -> bool:
    kin = _STRANDING if finding.rule in _STRANDING else (finding.rule,)
    alike = [other for other in old if other.rule in kin]
    if finding.affects:
        return finding.affects <= {hurt for other in alike for hurt in other.affects}
    return any(other.message == finding.message for other in alike)
