"""The report for a terminal: each finding with the line that it is about."""

from collections import Counter

import click

from olmtool.core.errors import OlmtoolError
from olmtool.core.findings import Finding, Report, Severity
from olmtool.core.location import Location

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "blue"}
_EXCERPT_WIDTH = 100
# Control characters in a user's file must not reach the terminal as commands.
_VISIBLE = dict.fromkeys((*range(32), *range(127, 160)), "�") | {9: " ", 10: "\n"}


def format_text(report: Report) -> str:
    """With colour codes; `click.echo` drops them when the output is no terminal."""
    blocks = [_finding(finding) for finding in report.findings]
    by_reason: dict[str, list[str]] = {}
    for skipped in report.skipped:
        by_reason.setdefault(skipped.reason, []).append(skipped.rule)
    for reason, rules in by_reason.items():
        which = ", ".join(rules) if len(rules) <= 3 else f"{len(rules)} rules"
        blocks.append(visible(f"skipped {which}: {reason}"))
    return "\n\n".join([*blocks, _summary(report)])


def format_error(error: OlmtoolError) -> str:
    return format_diagnostic(Severity.ERROR, error.message, error.location, error.help)


def format_diagnostic(
    severity: Severity, message: str, location: Location | None, help: str, rule: str = ""
) -> str:
    label = f"{severity}[{rule}]" if rule else str(severity)
    lines = [f"{click.style(label, fg=_COLOURS[severity], bold=True)}: {visible(message)}"]
    gutter = " " * len(str(location.line or " ") if location else " ")
    if location:
        lines.append(f"{gutter}--> {visible(str(location))}")
        lines += _excerpt(location, gutter, _COLOURS[severity])
    lines.append(f"{gutter} = help: {visible(help)}")
    return "\n".join(lines)


def _finding(finding: Finding) -> str:
    return format_diagnostic(
        finding.severity, finding.message, finding.location, finding.help, finding.rule
    )


def _excerpt(location: Location, gutter: str, colour: str) -> list[str]:
    if not location.source_line:
        return []
    source, offset = location.source_line, (location.column or 1) - 1
    if offset > _EXCERPT_WIDTH - 20:
        source, offset = "..." + source[offset - 20 :], 23
    if len(source) > _EXCERPT_WIDTH:
        source = source[:_EXCERPT_WIDTH] + "..."
    carets = "^" * max(1, min(location.width, _EXCERPT_WIDTH - offset))
    return [
        f"{gutter} |",
        f"{location.line} | {visible(source)}",
        f"{gutter} | {' ' * offset}{click.style(carets, fg=colour)}",
    ]


def _summary(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    nouns = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
    parts = [_count(counts[severity], noun) for severity, noun in nouns.items() if counts[severity]]
    if report.skipped:
        parts.append(f"{_count(len(report.skipped), 'check')} skipped")
    verdict, colour = ("passed", "green") if report.passed else ("failed", "red")
    return f"{click.style(verdict, fg=colour, bold=True)}: {', '.join(parts) or 'no findings'}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def visible(text: str) -> str:
    return text.translate(_VISIBLE)
