"""The rules that need a registry. They run last, so that a run looks up each image once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from olmtool.bundle.csv import Csv
from olmtool.bundle.image_uses import image_uses
from olmtool.core.findings import Finding, Severity
from olmtool.rules.engine import Outcome, run_rules
from olmtool.rules.novelty import beyond
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import ONLINE, OnlineOperator
from olmtool.sources.lookups import look_up


class Release(NamedTuple):
    csv: Csv
    package: str
    earlier: Csv | None
    """With `--against`: the published release, whose warnings are not repeated."""


def check_online(releases: Sequence[Release], selection: Selection) -> Iterator[Outcome]:
    csvs = [csv for release in releases for csv in (release.csv, release.earlier) if csv]
    uses = {csv: image_uses(csv) for csv in csvs}
    every = [use for found in uses.values() for use in found]
    needs_platforms = any(rule.startswith("multiarch/") for rule in selection.ids)
    running = {use.image for use in every if needs_platforms and not use.in_annotation}
    lookups = look_up((use.image for use in every), running)

    def check(csv: Csv, package: str) -> Iterator[Outcome]:
        subject = OnlineOperator(csv, uses[csv], lookups)
        return run_rules(ONLINE, subject, selection, package or None, csv.name or None)

    for csv, package, earlier in releases:
        before = check(earlier, package) if earlier else ()
        known = (o for o in before if isinstance(o, Finding) and o.severity != Severity.ERROR)
        yield from beyond(check(csv, package), known)
