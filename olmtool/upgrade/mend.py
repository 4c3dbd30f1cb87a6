"""Edits that mend a channel. Each is tried on a copy, with both OLMs, before it is proposed."""

import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from olmtool.upgrade.covering import covers, skip_range_of
from olmtool.upgrade.model import Channel, Entry, Mode, Olm, Release
from olmtool.upgrade.outlook import Harm, Outlook, Trouble
from olmtool.upgrade.resolvers import v1_order
from olmtool.upgrade.spans import range_below, spans_of

# A trial resolves the whole channel again. With a limit on the entries resolved in all, a long
# channel that is full of faults still takes linear time.
_ENTRIES_TO_TRY = 20_000
_FEWEST_TRIALS = 8
_MOST_NAMES_IN_SKIPS = 5
_TOLERABLE = (Trouble.SPLIT, Trouble.ONTO_SKIPPED)


class Change(StrEnum):
    SET_REPLACES = "set replaces"
    SET_RANGE = "set skipRange"
    ADD_SKIPS = "add skips"
    REMOVE_SKIPS = "remove skips"


class Edit(NamedTuple):
    entry: str
    change: Change
    values: tuple[str, ...]
    """To set a field, its one value, or none to remove it."""

    def applied_to(self, entry: Entry) -> Entry:
        if self.change is Change.SET_REPLACES:
            return entry._replace(replaces="".join(self.values))
        if self.change is Change.SET_RANGE:
            return entry._replace(skip_range="".join(self.values))
        if self.change is Change.ADD_SKIPS:
            return entry._replace(skips=(*entry.skips, *self.values))
        return entry._replace(skips=tuple(name for name in entry.skips if name not in self.values))


Mend = tuple[Edit, ...]


def mended(channel: Channel, mend: Iterable[Edit]) -> Channel:
    entries = {entry.name: entry for entry in channel.entries}
    for edit in mend:
        entries[edit.entry] = edit.applied_to(entries[edit.entry])
    return channel._replace(entries=tuple(entries.values()))


def _setting(entry: str, change: Change, value: str) -> Edit:
    return Edit(entry, change, (value,) if value else ())


class Mender:
    """Each method gives a mend that cures the harms and adds none, or None if it finds none."""

    def __init__(self, outlook: Outlook) -> None:
        self.outlook = outlook
        self._trials_left = max(_FEWEST_TRIALS, _ENTRIES_TO_TRY // (len(outlook.starts) + 1))

    @property
    def is_spent(self) -> bool:
        return self._trials_left <= 0

    def rescuer(self, release: Release) -> Release | None:
        """The lowest release above this one that both OLMs upgrade to."""
        return _next_above(self.outlook.live, release)

    def rescue(self, harms: Collection[Harm], above: Release | None = None) -> Mend | None:
        """A new edge from the harmed releases, to a release that is higher than `above` too."""
        outlook = self.outlook
        users = [outlook.starts[name] for name in dict.fromkeys(harm.at for harm in harms)]
        nearest = self.rescuer(max([*users, above or users[0]], key=v1_order))
        targets = [nearest, outlook.live[-1]] if nearest else []
        if outlook.graph.mode is not Mode.CATALOG:
            targets = targets[1:]  # The edges of a published bundle cannot change.
        edges = ((edit,) for target in targets for edit in self._new_edges(users, target))
        return self._first_cure(chain(edges, self._reorderings(harms)), harms)

    def turn_around(self, harms: Collection[Harm], target: str) -> Mend | None:
        """Stop the hops that lead down to the target."""
        entry, release = self.outlook.entries[target], self.outlook.starts[target]
        narrowed = tuple(_narrowing(entry, release))
        return self._first_cure(chain([narrowed], self._reorderings(harms, target)), harms)

    def relink(self, names: Collection[str]) -> Mend | None:
        """Make a broken channel whole, with a way up from each of these entries."""
        troubles = (Trouble.STUCK, Trouble.DOWNGRADE, Trouble.LOOP)
        harms = [Harm(trouble, Olm.V0, name) for name in names for trouble in troubles]
        return self._first_cure(self._reorderings(harms), harms)

    def unskip(self, entry: Entry) -> Mend | None:
        """Give the release that the entry replaces its edges back."""
        edits = (
            Edit(each.name, Change.REMOVE_SKIPS, (entry.replaces,))
            for each in self.outlook.channel.entries
            if entry.replaces in each.skips
        )
        return self._first_cure([tuple(edits)], ())

    def reorder(self, harms: Collection[Harm]) -> Mend | None:
        """Put the entries in the order of their versions."""
        return self._first_cure(self._reorderings(harms), harms)

    def _first_cure(self, candidates: Iterable[Mend], harms: Collection[Harm]) -> Mend | None:
        tried: set[Mend] = {()}
        for mend in () if self.is_spent else candidates:
            if mend not in tried and self._can_be_written(mend) and self._cures(mend, harms):
                return mend
            tried.add(mend)
        return None

    def _can_be_written(self, mend: Mend) -> bool:
        only_ranges = self.outlook.graph.mode is Mode.SEMVER
        return not only_ranges or all(edit.change is Change.SET_RANGE for edit in mend)

    def _cures(self, mend: Mend, harms: Collection[Harm]) -> bool:
        self._trials_left -= 1
        before = self.outlook
        after = Outlook(before.graph, mended(before.channel, mend))
        ranges = (after.entries[e.entry] for e in mend if e.change is Change.SET_RANGE and e.values)
        if after.is_broken or not all(map(skip_range_of, ranges)):
            return False
        # A broken channel served nobody under OLM v0, so nobody is worse off there. One who
        # stayed under OLM v1 may now stay for another reason.
        return not any(harm in after.harms for harm in harms) and all(
            harm in before.harms
            or harm.trouble in _TOLERABLE
            or (harm.olm is Olm.V0 and before.is_broken)
            or (harm.trouble is Trouble.BLOCKED and not self._moved_on(harm.at))
            for harm in after.harms
        )

    def _moved_on(self, name: str) -> bool:
        return self.outlook.v1.step(self.outlook.starts[name]).to is not None

    def _new_edges(self, users: Sequence[Release], target: Release) -> list[Edit]:
        entry = self.outlook.entries[target.name]
        users = [user for user in users if not covers(entry, user)]
        if not users:
            return []
        edits = []
        if versions := [user.version for user in users if user.version]:
            low, high = min(versions), max(versions)
            # The second is for a pre-release with an `x`, which cannot follow `<=`.
            for span in (f">={low} <={high}", f">={low} <{target.version}"):
                kept = [entry.skip_range] if skip_range_of(entry) else []
                edits.append(Edit(entry.name, Change.SET_RANGE, (" || ".join([*kept, span]),)))
        names = tuple(user.name for user in users)
        # To skip an entry that is not skipped yet would take its own edges away.
        is_free = all(
            n in self.outlook.chain.skipped or n not in self.outlook.entries for n in names
        )
        place = 0 if is_free and len(names) <= _MOST_NAMES_IN_SKIPS else len(edits)
        edits.insert(place, Edit(entry.name, Change.ADD_SKIPS, names))
        return edits

    def _reorderings(self, harms: Collection[Harm], *others: str) -> Iterator[Mend]:
        """The edits near these releases, in case they are enough; then all of them."""
        near = {*(harm.at for harm in harms), *others}
        entries = self.outlook.entries
        yield tuple(
            edit
            for edit in self._in_version_order
            if not near.isdisjoint((edit.entry, entries[edit.entry].replaces, *edit.values))
        )
        yield self._in_version_order

    @cached_property
    def _in_version_order(self) -> Mend:
        """The edits after which every edge leads up, and all entries lie on one chain."""
        outlook = self.outlook
        present = (start for name, start in outlook.starts.items() if name in outlook.entries)
        ordered = sorted(present, key=v1_order)
        ranks = {release.name: rank for rank, release in enumerate(ordered)}
        edits: list[Edit] = []
        skipped: set[str] = set()
        for rank, release in enumerate(ordered):
            entry = outlook.entries[release.name]
            if upward := tuple(name for name in entry.skips if ranks.get(name, -1) >= rank):
                edits.append(Edit(entry.name, Change.REMOVE_SKIPS, upward))
            skipped.update(set(entry.skips) - set(upward))
            edits += _narrowing(entry, release)
        kept = [release for release in ordered if release.name not in skipped]
        below = {upper.name: lower.name for lower, upper in pairwise(kept)}
        for name, rank in ranks.items():
            replaces = outlook.entries[name].replaces
            wanted = below.get(name, replaces if ranks.get(replaces, -1) < rank else "")
            if wanted != replaces:
                edits.append(_setting(name, Change.SET_REPLACES, wanted))
        return (
            *edits,
            *_skips_for_the_rest(Outlook(outlook.graph, mended(outlook.channel, edits))),
        )


def _next_above(ordered: Sequence[Release], release: Release) -> Release | None:
    """An equal version of another name counts: it is the same release, renamed or rebuilt."""
    index = bisect.bisect_left(ordered, v1_order(release), key=v1_order)
    return next((each for each in ordered[index : index + 2] if each.name != release.name), None)


def _narrowing(entry: Entry, release: Release) -> Iterator[Edit]:
    """The edit, if one is needed, that takes the versions above its own out of an entry's range."""
    skip_range, own = skip_range_of(entry), release.version
    if skip_range and own and any(not s.high or s.high > own for s in spans_of(skip_range)):
        yield _setting(entry.name, Change.SET_RANGE, range_below(skip_range, own))


def _skips_for_the_rest(outlook: Outlook) -> Iterator[Edit]:
    left: dict[str, list[str]] = {}
    for trouble, olm, name in outlook.harms:
        is_stuck = trouble is Trouble.STUCK and olm is Olm.V0
        if is_stuck and (target := _next_above(outlook.live, outlook.starts[name])):
            left.setdefault(target.name, []).append(name)
    return (Edit(target, Change.ADD_SKIPS, tuple(names)) for target, names in left.items())
