"""The check that a command makes of a catalog before it writes it."""

from olmtool.catalog.model import Catalog
from olmtool.core.findings import Finding, Severity
from olmtool.rules.engine import check_catalog, in_order
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import Shelf


def refusals(catalog: Catalog) -> list[Finding]:
    """The errors of the `catalog/` rules, in file order. They need none of the `graph/` rules."""
    findings, _ = in_order(check_catalog(Shelf(catalog), Selection(select=["catalog"])))
    return [finding for finding in findings if finding.severity is Severity.ERROR]
