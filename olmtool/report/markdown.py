"""The report for a job summary on GitHub."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from olmtool.core.findings import Finding, Report
from olmtool.report import wording
from olmtool.report.markup import code, fenced, inline, table

SIZE_LIMIT = 1_000_000
"""In bytes. GitHub drops the whole summary of a step if it is over 1 MiB."""

_ROOM_FOR_THE_NOTICE = 400


class _Entry(NamedTuple):
    """A part that is shown whole or left out."""

    heading: str
    text: str
    noun: str
    number: int = 1


def format_markdown(report: Report, limit: int = SIZE_LIMIT) -> str:
    groups = wording.by_rule(report.findings)
    parts = [f"## olmtool {wording.verdict(report)}: {wording.totals(report)}\n"]
    if len(groups) > 1:
        rows = ((code(g[0].rule), g[0].severity, str(len(g))) for g in groups)
        parts.append(f"\n{table(('Rule', 'Severity', 'Findings'), rows)}\n")

    room = limit - _ROOM_FOR_THE_NOTICE - len("".join(parts).encode())
    cut: Counter[str] = Counter()
    heading = ""
    for entry in (*_findings(groups), *_skipped(report), *_tenancy(report)):
        text = f"{entry.text}\n"
        if entry.heading != heading:
            text = f"\n### {entry.heading}\n\n{text}"
        size = len(text.encode())
        if size > room:
            cut[entry.noun] += entry.number
        else:
            parts.append(text)
            room, heading = room - size, entry.heading
    if cut:
        what = ", ".join(wording.count(number, noun) for noun, number in cut.items())
        advice = "`olmtool validate --verbose` shows everything."
        parts.insert(1, f"\n**Left out to fit GitHub's size limit: {what}.** {advice}\n")
    return "".join(parts).rstrip("\n")


def _findings(groups: list[list[Finding]]) -> Iterator[_Entry]:
    for group in groups:
        for finding in group:
            lines = [f"- {code(str(finding.location))}: {inline(finding.message)}"]
            lines.append(f"  - Help: {inline(finding.help)}")
            if finding.hop:
                lines.append(f"  - Upgrade: {inline(wording.describe_hop(finding.hop))}")
            if witness := wording.witness_lines(finding):
                lines += ["  - Witness:", *(f"    {line}" for line in fenced(witness, "yaml"))]
            yield _Entry(f"{finding.severity}: {code(finding.rule)}", "\n".join(lines), "finding")


def _skipped(report: Report) -> Iterator[_Entry]:
    for reason, rules in wording.rules_by_reason(report.skipped).items():
        text = f"- {', '.join(map(code, rules))}: {inline(reason)}"
        yield _Entry("Skipped", text, "skipped check", len(rules))


def _tenancy(report: Report) -> Iterator[_Entry]:
    for modes, bundles in wording.bundles_by_tenancy(report).items():
        heading = f"Install modes of {', '.join(map(code, bundles))}"
        rows = (map(inline, mode) for mode in modes)
        yield _Entry(heading, table(wording.TENANCY_COLUMNS, rows), "install mode table")
