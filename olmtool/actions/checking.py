"""Running the rules on one piece of a validation. This is what a worker process does."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from olmtool.actions.hop_checking import HopChecker
from olmtool.bundle.model import Bundle
from olmtool.catalog.package_directory import PackageDirectory
from olmtool.core.findings import Finding, HopVerdict, Severity, Skipped, Tenancy
from olmtool.rules.catalog.unread import unread_graph
from olmtool.rules.engine import Outcome, check_bundle, check_catalog, check_graph, run_rules
from olmtool.rules.novelty import beyond, without_repeats
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import GRAPH, PACKAGE, Operator, Shelf
from olmtool.sources.catalogs import CatalogSource
from olmtool.sources.contents import Contents
from olmtool.sources.graphs import package_upgrades, shelf_upgrades
from olmtool.sources.published import Published, following
from olmtool.sources.resolve import BundleSource
from olmtool.upgrade.analysis import Upgrades
from olmtool.upgrade.model import Graph
from olmtool.upgrade.transition import Migration

if TYPE_CHECKING:
    from olmtool.actions.online_checking import Release


class Bundles(NamedTuple):
    """Bundles that were named one by one. With `--against`, all those of one package."""

    sources: tuple[BundleSource, ...]


class PackagePart(NamedTuple):
    """A run of a package's bundles, which mostly share their files. Part 0 has the graph too."""

    package: PackageDirectory
    part: int = 0
    parts: int = 1


class Piece(NamedTuple):
    subject: Bundles | PackagePart | CatalogSource
    published: Published | None = None


class Checked(NamedTuple):
    outcomes: list[Outcome]
    paths: list[str]
    packages: set[str]
    tenancy: list[Tenancy]
    hops: list[HopVerdict]
    graphs: list[object]
    releases: list["Release"]
    """Those whose images are still to be looked up."""


class Job(NamedTuple):
    """What is the same for every piece."""

    selection: Selection
    migrations: Sequence[Migration] = ()
    with_tenancy: bool = False
    with_graphs: bool = False


def check_piece(piece: Piece, job: Job) -> Checked:
    checker = _Checker(job, piece.published)
    if isinstance(piece.subject, Bundles):
        checker.bundles(piece.subject.sources)
    elif isinstance(piece.subject, PackagePart):
        checker.package(*piece.subject)
    else:
        checker.catalogs(piece.subject)
    return checker.result


class _Checker:
    def __init__(self, job: Job, published: Published | None) -> None:
        self._job = job
        self._selection = job.selection
        self._published = published
        self.result = Checked([], [], set(), [], [], [], [])
        verdicts = self.result.hops if job.with_graphs else None
        self._hops = HopChecker(job.selection, job.migrations, verdicts)

    def bundles(self, sources: Sequence[BundleSource]) -> None:
        for bundle, package in sources:
            self._bundle(bundle, package)
            if package:
                self._package_rules(package, only_own_files=True)
        new = [source.bundle for source in sources if source.bundle.csv]
        if self._published and new:
            name = new[0].package
            graphs = self._published.graphs_with(name, new)
            self._graphs(graphs, self._published.graphs(name))
            if not graphs:
                reason = f"no published catalog or release of {name} is there to upgrade from"
                self._skip("graph/stranded", reason)

    def package(self, package: PackageDirectory, part: int, parts: int) -> None:
        # A copy, so that what it reads is freed with it.
        package = PackageDirectory(package.tree, package.hub)
        count = len(package.bundles)
        for bundle in package.bundles[count * part // parts : count * (part + 1) // parts]:
            self._bundle(bundle, package)
        if part == 0:
            self.result.paths.append(package.path)
            self.result.packages.add(package.name)
            self._package_rules(package, only_own_files=False)
            graphs = package_upgrades(package, package.bundles)
            old = (
                self._published.graphs(graphs[0].graph.package)
                if self._published and graphs
                else []
            )
            self._graphs(following(graphs, old), old)

    def catalogs(self, source: CatalogSource) -> None:
        target = self._selection.platform.openshift
        shelves = [place.load() for place in source.places]
        shelves = [shelf._replace(openshift=shelf.openshift or target) for shelf in shelves]
        if source.places[0].is_template:
            reason = f"{source.path} is a template: render it to have its bundles checked too"
            self._skip("catalog/property-invalid", reason)
        self._skip_online(f"{source.path} is a catalog, and only a bundle's images are looked up")
        old_shelves = self._published.shelves() if self._published else []
        for shelf in shelves:
            self.result.paths.append(shelf.catalog.path)
            self.result.packages.update(shelf.catalog.packages)
            same = [old for old in old_shelves if old.openshift == shelf.openshift] or old_shelves
            known = (o for old in same[-1:] for o in check_catalog(old, self._selection))
            self._add(beyond(check_catalog(shelf, self._selection), known))
        by_package: dict[str, list[Upgrades]] = {}
        unread = {
            name: skip
            for shelf in shelves
            for name in filter(None, shelf.catalog.packages)
            if (skip := unread_graph(shelf.catalog, name))
        }
        for skip in unread.values():
            for rule in GRAPH.rules:
                self._skip(rule.id, skip.reason)
        for upgrades in shelf_upgrades(shelves):
            if upgrades.graph.package not in unread:
                by_package.setdefault(upgrades.graph.package, []).append(upgrades)
        hub = source.places[0].hub if source.package else None
        for name, graphs in by_package.items():
            old = self._published.only(name).graphs(name) if self._published else []
            directory = hub and PackageDirectory(hub.tree.subtree(f"operators/{source.package}"))
            self._graphs(following(graphs, old), old, directory.bundles if directory else ())
        if len(old_shelves) == 1:
            self._removed_packages(old_shelves[0], shelves[-1])

    def _removed_packages(self, old: Shelf, new: Shelf) -> None:
        graphs = [upgrades.graph for upgrades in shelf_upgrades([old])]
        gone = [graph for graph in graphs if graph.package not in new.catalog.packages]
        if len(gone) * 2 > len(graphs) > 1:
            reason = f"{new.catalog.path} lacks most packages of {old.catalog.path}"
            self._skip("graph/channel-removed", f"{reason}, so it is taken to be a part of it")
        elif not any(file.error for file in new.catalog.files):
            for graph in gone:
                emptied = Upgrades(Graph(graph.package, [], {}), graph)
                found = check_graph(emptied, self._selection)
                self._add(outcome for outcome in found if outcome.rule == "graph/channel-removed")

    def _bundle(self, bundle: Bundle, package: PackageDirectory | None) -> None:
        self.result.paths.append(bundle.path)
        self.result.packages.add(bundle.package)
        published = self._published.bundles if self._published else []
        twin = next((old for old in published if old.name == bundle.name), None)
        if twin and _same_files(twin, bundle):
            return
        outcomes = check_bundle(bundle, self._selection, package)
        self._add(beyond(outcomes, self._known_in(twin, published)))
        self._leave_for_online(bundle, twin or (published[-1] if published else None))
        if twin and package is None and self._published and not self._published.directory:
            self._add(self._hops.check_edit(twin, bundle))
        if self._job.with_tenancy and bundle.csv:
            from olmtool.rules.tenancy import describe_tenancy

            operator = Operator(bundle, bundle.csv, self._selection.platform)
            self.result.tenancy.append(describe_tenancy(operator))

    def _leave_for_online(self, bundle: Bundle, earlier: Bundle | None) -> None:
        if bundle.csv and self._selection.platform.online and self._selection.online_ids:
            from olmtool.actions.online_checking import Release

            release = Release(bundle.csv, bundle.package, earlier.csv if earlier else None)
            self.result.releases.append(release)
        else:
            self._skip_online(f"{bundle.path} has no CSV that loads")

    def _skip_online(self, reason: str) -> None:
        for rule in self._selection.online_ids:
            self._skip(rule, reason if self._selection.platform.online else "needs --online")

    def _known_in(self, twin: Bundle | None, published: Sequence[Bundle]) -> Iterator[Outcome]:
        """A new version that repeats an error adds one more broken bundle, so errors stay."""
        directory = self._published.directory if self._published else None
        for old in [twin] if twin else published[-1:]:
            for outcome in check_bundle(old, self._selection, directory):
                if isinstance(outcome, Finding) and (twin or outcome.severity != Severity.ERROR):
                    yield outcome

    def _package_rules(self, package: PackageDirectory, only_own_files: bool) -> None:
        """A hub judges a new version together with the package's own files, such as ci.yaml."""
        outcomes = run_rules(PACKAGE, package, self._selection, package.name)
        if only_own_files:
            others = tuple(f"{tree.path}/" for tree in package.directories)
            outcomes = (
                outcome
                for outcome in outcomes
                if isinstance(outcome, Skipped)
                or not f"{outcome.location.path}/".startswith(others)
            )
        old = self._published.directory if self._published else None
        self._add(beyond(outcomes, run_rules(PACKAGE, old, self._selection) if old else ()))

    def _graphs(
        self,
        graphs: Sequence[Upgrades],
        published: Sequence[Upgrades],
        at_hand: Sequence[Bundle] = (),
    ) -> None:
        known = (o for upgrades in published for o in check_graph(upgrades, self._selection))
        found = (o for upgrades in graphs[::-1] for o in check_graph(upgrades, self._selection))
        self._add(beyond(without_repeats(found), known))
        contents = Contents([*(self._published.bundles if self._published else ()), *at_hand])
        self._add(self._hops.check(graphs, published, contents))
        if self._job.with_graphs and graphs:
            from olmtool.upgrade.viewing import view_of

            self.result.graphs.append(view_of(graphs[-1]))

    def _skip(self, rule: str, reason: str) -> None:
        if rule in self._selection.ids:
            self._add([Skipped(rule, reason)])

    def _add(self, outcomes: Iterable[Outcome]) -> None:
        self.result.outcomes.extend(outcomes)


def _same_files(one: Bundle, other: Bundle) -> bool:
    paths = list(one.tree.walk())
    return paths == list(other.tree.walk()) and all(
        one.tree.file(path).content == other.tree.file(path).content for path in paths
    )
