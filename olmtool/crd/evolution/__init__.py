"""Comparing two whole CRDs: their outline, their schemas, and conversion between versions."""

from olmtool.crd.evolution.conversion import conversion_changes
from olmtool.crd.evolution.model import CrdChange, CrdPair
from olmtool.crd.evolution.outline import outline_changes
from olmtool.crd.evolution.schemas import Comparison, schema_changes


def compare_crds(pair: CrdPair) -> tuple[CrdChange, ...]:
    """Every difference that is not known to be safe, but for a removed stored version."""
    comparison = Comparison(pair)
    return (*outline_changes(pair), *schema_changes(comparison), *conversion_changes(comparison))
