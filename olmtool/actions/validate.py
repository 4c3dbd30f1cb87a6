"""Check sources against the rules."""

from collections.abc import Sequence

from olmtool.core.findings import Report, Severity
from olmtool.rules.engine import check_bundle, collect
from olmtool.sources.resolve import open_bundle


def validate(sources: Sequence[str], *, fail_on: Severity = Severity.ERROR) -> Report:
    bundles = [open_bundle(source) for source in sources]
    outcomes = (outcome for bundle in bundles for outcome in check_bundle(bundle))
    return collect(outcomes, fail_on, (bundle.path for bundle in bundles))
