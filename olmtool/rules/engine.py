"""Runs rules, and turns what they yield into findings."""

from collections.abc import Iterable, Iterator

from olmtool.bundle.model import Bundle
from olmtool.core.document import Node
from olmtool.core.findings import Finding, Report, Severity, Skipped
from olmtool.core.rule import Rule, Skip
from olmtool.rules.registry import all_rules
from olmtool.rules.subjects import BUNDLE, OPERATOR, Operator


def check_bundle(bundle: Bundle) -> Iterator[Finding | Skipped]:
    all_rules()
    yield from _run(BUNDLE.rules, bundle, bundle)
    if bundle.csv:
        yield from _run(OPERATOR.rules, Operator(bundle, bundle.csv), bundle)
    else:
        yield from (Skipped(r.id, f"{bundle.path} has no CSV that loads") for r in OPERATOR.rules)


def _run(rules: Iterable[Rule], subject: object, bundle: Bundle) -> Iterator[Finding | Skipped]:
    for rule in rules:
        for outcome in rule.check(subject):
            if isinstance(outcome, Skip):
                yield Skipped(rule.id, outcome.reason)
                continue
            yield Finding(
                rule.id,
                outcome.severity or rule.severity,
                outcome.message,
                outcome.help,
                outcome.at.location if isinstance(outcome.at, Node) else outcome.at,
                bundle.package or None,
                bundle.name or None,
            )


def collect(
    outcomes: Iterable[Finding | Skipped], fail_on: Severity, checked: Iterable[str]
) -> Report:
    """Each outcome once, in the same order every time."""
    findings: dict[tuple[str, int, int, str, str], Finding] = {}
    skipped: set[Skipped] = set()
    for outcome in outcomes:
        if isinstance(outcome, Skipped):
            skipped.add(outcome)
        else:
            at = outcome.location
            findings[at.path, at.line or 0, at.column or 0, outcome.rule, outcome.message] = outcome
    ordered = tuple(findings[key] for key in sorted(findings))
    return Report(ordered, tuple(sorted(skipped)), fail_on, tuple(checked))
