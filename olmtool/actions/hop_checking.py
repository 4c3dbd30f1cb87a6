"""Checking the content of every hop that some user takes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from olmtool.bundle.model import Bundle
from olmtool.core.findings import Finding, Hop, HopVerdict, Skipped
from olmtool.rules.engine import Outcome
from olmtool.rules.graph.wording import series
from olmtool.rules.hops import check_hop, judge_hop
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import CRD_HOP, HOP
from olmtool.sources.contents import Contents
from olmtool.upgrade.analysis import TakenHop, Upgrades
from olmtool.upgrade.history import History, histories, merged
from olmtool.upgrade.model import Olm
from olmtool.upgrade.transition import Migration, Transition

_NOT_AT_HAND = (
    "the catalog does not hold its bundles' manifests, so its hops were not compared: "
    "validate the package directory or the hub, or use `olmtool diff`"
)


class HopChecker(NamedTuple):
    selection: Selection
    migrations: Sequence[Migration]
    verdicts: list[HopVerdict] | None
    """Where to add each hop's verdict, if they are wanted."""

    def check(
        self, graphs: Sequence[Upgrades], published: Sequence[Upgrades], contents: Contents
    ) -> Iterator[Outcome]:
        """A hop that users could take before is not this release's doing."""
        rules = [r.id for r in (*HOP.rules, *CRD_HOP.rules) if r.id in self.selection.ids]
        if not rules and self.verdicts is None:
            return
        known = {_ends(hop) for upgrades in published for hop in upgrades.taken_hops}
        hops = [hop for hop in _across(graphs) if _ends(hop) not in known]
        ends = [(contents.of(hop.source), contents.of(hop.target), hop.where) for hop in hops]
        at_hand = [(old, new, where) for old, new, where in ends if old and new]
        if len(at_hand) < len(ends):
            yield from (Skipped(rule, _NOT_AT_HAND) for rule in rules)
        past = self._histories(graphs, {where[:2] for _, _, where in at_hand}, contents)
        outcomes = (
            outcome._replace(
                location=contents.in_a_real_file(outcome.location), package=graphs[0].graph.package
            )
            if isinstance(outcome, Finding)
            else outcome
            for old, new, where in at_hand
            for outcome in self._one(old, new, where, merged(past.get(where[:2], ())))
        )
        yield from _once_for_each_release(outcomes)

    def check_edit(self, old: Bundle, new: Bundle) -> list[Outcome]:
        """A pull request often changes the bundle before its version is raised."""
        hop = Hop(old.name, new.name, tuple(new.channels), tuple(olm.value for olm in Olm))
        outcomes = self._one(old, new, hop, None)
        return list(_once_for_each_release(outcomes))

    def _one(self, old: Bundle, new: Bundle, hop: Hop, history: History | None) -> list[Outcome]:
        transition = Transition(old, new, hop, self.selection.platform, history, self.migrations)
        if self.verdicts is None:
            return check_hop(transition, self.selection)
        outcomes, verdict = judge_hop(transition, self.selection)
        self.verdicts.append(verdict)
        return outcomes

    def _histories(
        self, graphs: Sequence[Upgrades], hops: set[tuple[str, str]], contents: Contents
    ) -> dict[tuple[str, str], list[History]]:
        """By hop: what each resolver that takes it has left on the clusters that do."""
        found: dict[tuple[str, str], list[History]] = {}
        for upgrades in graphs if hops else ():
            for paths in (*upgrades.paths, *upgrades.fallback_paths):
                taken = {a.name: b.name for a, b in paths.hops() if (a.name, b.name) in hops}
                past = histories(paths, taken, contents.of, self.migrations)
                for ends in taken.items():
                    found.setdefault(ends, []).append(past[ends[0]])
        return found


def _ends(hop: TakenHop) -> tuple[str, str]:
    return hop.source.name, hop.target.name


def _across(graphs: Sequence[Upgrades]) -> list[TakenHop]:
    """Each hop once, however many OpenShift releases have it. Longer hops come first."""
    found: dict[tuple[str, str], TakenHop] = {}
    for hop in (hop for upgrades in graphs for hop in upgrades.taken_hops):
        other = found.get(_ends(hop), hop).where
        channels, olms = {*other.channels, *hop.where.channels}, {*other.olm, *hop.where.olm}
        where = Hop(*_ends(hop), tuple(sorted(channels)), tuple(sorted(olms)))
        found[_ends(hop)] = hop._replace(where=where)
    return sorted(found.values(), key=lambda h: (h.target.version or (), h.source.version or ()))


def _once_for_each_release(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """A skip range brings many hops into one release: give the last, and name the others."""
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for outcome in outcomes:
        if isinstance(outcome, Skipped):
            yield outcome
        else:
            key = outcome.rule, outcome.severity, outcome.location, outcome.message
            alike.setdefault(key, []).append(outcome)
    for *others, last in alike.values():
        sources = [f.hop.source for f in others if f.hop and f.hop != last.hop]
        also = f" (also when upgrading from {series(sources)})" if sources else ""
        yield last._replace(message=last.message + also)
