"""Validating what a release has in memory against what is published."""

from collections.abc import Sequence

from olmtool.actions.check.options import CheckOptions, make_selection, read_migrations
from olmtool.actions.check.pieces import Bundles, Job, Piece, check_piece
from olmtool.actions.check.reporting import Reporting
from olmtool.bundle.model import Bundle
from olmtool.core.config import Config
from olmtool.core.findings import Report, Severity, Skipped
from olmtool.core.tree import Tree
from olmtool.rules.engine import in_order
from olmtool.sources.catalogs import lone_catalog
from olmtool.sources.published import Published
from olmtool.sources.resolve import BundleSource


def check_new_bundle(bundle: Bundle, against: str | None, config: Config) -> Report:
    """Earlier bundles are pulled, since a catalog seldom holds their manifests."""
    published = Published.open(against, bundle.path).only(bundle.package) if against else None
    return _check(Piece(Bundles((BundleSource(bundle),)), published), config, pull=True)


def check_new_catalog(tree: Tree, against: str | None, config: Config) -> Report:
    published = Published.open(against) if against else None
    report = _check(Piece(lone_catalog(tree, tree), published), config, pull=False)
    # An image holds the files as they are, and opm refuses one with an empty document.
    findings = tuple(
        f._replace(severity=Severity.ERROR) if f.rule == "catalog/empty-document" else f
        for f in report.findings
    )
    # The new bundle's hops are compared by the check of that bundle.
    skipped = tuple(s for s in report.skipped if s.rule.startswith(("catalog/", "graph/")))
    return report._replace(findings=findings, skipped=skipped)


def combined(reports: Sequence[Report]) -> Report:
    """A finding that several checks make stands once."""
    findings = {
        (f.rule, f.severity, f.message): f for report in reports[::-1] for f in report.findings
    }
    first = reports[0]
    known = {(f.rule, f.severity, f.message) for f in first.findings}
    later = [finding for key, finding in findings.items() if key not in known]
    skips = dict.fromkeys(skip for report in reports for skip in report.skipped)
    found, skipped = in_order([*first.findings, *later, *skips])
    return first._replace(findings=found, skipped=skipped)


def _check(piece: Piece, config: Config, *, pull: bool) -> Report:
    reporting = Reporting(CheckOptions(), config)
    selection = make_selection(CheckOptions(online=pull), config)
    checked = check_piece(piece, Job(selection, read_migrations(config)))
    # The operator's own images are often pushed by another job, so they are not looked up.
    unasked = reporting.selection.online_ids if checked.releases else ()
    skips = [Skipped(rule, "needs `olmtool validate --online`") for rule in unasked]
    return reporting.report([*checked.outcomes, *skips], checked.paths, checked.packages)
