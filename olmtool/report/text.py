"""The report for a terminal: each finding with the line that it is about."""

from collections.abc import Sequence

import click

from olmtool.core.errors import OlmtoolError
from olmtool.core.findings import Edit, Finding, ReleaseNotes, Report, Severity
from olmtool.core.location import Location
from olmtool.core.wording import grouped
from olmtool.report import notes, wording
from olmtool.report.wording import count, one_line
from olmtool.report.wording import visible as visible

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "blue"}
_EXCERPT_WIDTH = 100
_FEW = 3
_MARKS = {Edit.ADDED: ("+", "green"), Edit.CHANGED: ("~", "yellow"), Edit.REMOVED: ("-", "red")}
_FINDINGS_ON_A_SCREEN = 10


def format_text(report: Report, *, verbose: bool = False) -> str:
    """With colour codes; `click.echo` drops them when the output is no terminal."""
    groups = wording.by_rule(notes.findings_to_show(report))
    if verbose:
        blocks = [_finding(finding, excerpt=True) for group in groups for finding in group]
        blocks += _tenancy(report)
        blocks.append("\n".join(one_line(f"skipped {s.rule}: {s.reason}") for s in report.skipped))
    else:
        blocks = [*map(_group, groups), "\n".join(_skipped_briefly(report))]
    if len(report.findings) > _FINDINGS_ON_A_SCREEN:
        blocks.append("\n".join(f"{len(g):>6}  {_label(g[0].severity, g[0].rule)}" for g in groups))
    if report.notes:
        blocks = [*_changes(report.notes, verbose), *blocks, *_conclusion(report, report.notes)]
    return "\n\n".join(filter(None, [*blocks, _summary(report)]))


def format_error(error: OlmtoolError) -> str:
    return format_diagnostic(Severity.ERROR, error.message, error.location, error.help)


def format_diagnostic(
    severity: Severity, message: str, location: Location | None, help: str, rule: str = ""
) -> str:
    lines = [f"{_label(severity, rule)}: {visible(message)}"]
    gutter = _gutter(location)
    if location:
        lines.append(f"{gutter}--> {one_line(str(location))}")
        lines += _excerpt(location, gutter, _COLOURS[severity])
    lines.append(f"{gutter} = help: {visible(help)}")
    return "\n".join(lines)


def format_table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _changes(release: ReleaseNotes, verbose: bool) -> list[str]:
    blocks = [click.style(one_line(notes.title(release)), bold=True)]
    for heading, changes, left_out in notes.sections(release, whole=verbose):
        lines = [click.style(one_line(heading), bold=True)]
        for change in changes:
            mark, colour = _MARKS[change.edit]
            text = f"{change.subject}: {change.detail}" if change.detail else change.subject
            lines.append(f"  {click.style(mark, fg=colour)} {one_line(text)}")
        if left_out:
            lines.append(f"  and {left_out} more; see --verbose")
        blocks.append("\n".join(lines))
    return blocks if release.changes else [*blocks, notes.without_changes(release)]


def _conclusion(report: Report, release: ReleaseNotes) -> list[str]:
    return [
        "\n".join(map(one_line, notes.tally_lines(report.resources))),
        "\n".join(format_table(notes.answer_rows(release.answers))),
        "\n".join(f"{label}: {text}" for label, text in notes.verdict_rows(release)),
    ]


def _label(severity: Severity, rule: str) -> str:
    label = f"{severity}[{rule}]" if rule else str(severity)
    return click.style(label, fg=_COLOURS[severity], bold=True)


def _gutter(location: Location | None) -> str:
    return " " * len(str(location.line or " ") if location else " ")


def _finding(finding: Finding, *, excerpt: bool) -> str:
    location = finding.location if excerpt else finding.location._replace(source_line=None)
    head = format_diagnostic(
        finding.severity, one_line(finding.message), location, one_line(finding.help), finding.rule
    )
    return "\n".join([head, *_upgrade(finding, _gutter(location) + " ")])


def _group(findings: list[Finding]) -> str:
    """The first in full. For the others every place, and each wording once."""
    first, *others = findings
    lines = [_finding(first, excerpt=first.severity is not Severity.INFO)]
    indent = _gutter(first.location) + " "
    by_wording = grouped(others, lambda finding: (finding.message, finding.help))
    if same := by_wording.pop((first.message, first.help), None):
        lines += [f"{indent}= also at:", *_places(same, indent + "  ")]
    last_help = first.help
    for (message, help), group in by_wording.items():
        lines += [f"{indent}= also: {one_line(message)}", *_places(group, indent + "  ")]
        if help != last_help:
            lines.append(f"{indent}  help: {one_line(help)}")
            last_help = help
    return "\n".join(lines)


def _places(findings: list[Finding], indent: str) -> list[str]:
    lines = []
    for finding in findings:
        lines.append(f"{indent}--> {one_line(str(finding.location))}")
        lines += _upgrade(finding, indent + "    ")
    return lines


def _upgrade(finding: Finding, indent: str) -> list[str]:
    lines = [f"= upgrade: {one_line(wording.describe_hop(finding.hop))}"] if finding.hop else []
    if witness := wording.witness_lines(finding):
        lines += ["= witness:", *(f"|   {line}" for line in witness)]
    return [indent + line for line in lines]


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
        f"{location.line} | {one_line(source)}",
        f"{gutter} | {' ' * offset}{click.style(carets, fg=colour)}",
    ]


def _skipped_briefly(report: Report) -> list[str]:
    reasons = wording.rules_by_reason(report.skipped)
    lines = []
    for rules, alike in grouped(reasons, lambda reason: tuple(reasons[reason])).items():
        which = ", ".join(rules) if len(rules) <= _FEW else f"{len(rules)} rules"
        lines += [one_line(f"skipped {which}: {reason}") for reason in alike[:_FEW]]
        if rest := alike[_FEW:]:
            lines.append(f"skipped {which} for {count(len(rest), 'more reason')}; see --verbose")
    return lines


def _tenancy(report: Report) -> list[str]:
    """A mode's cells go one below the other: side by side they are wider than a terminal."""
    blocks = []
    for modes, bundles in wording.bundles_by_tenancy(report).items():
        lines = [one_line(f"install modes of {', '.join(bundles)}:")]
        for name, *cells in modes:
            rows = list(zip(wording.TENANCY_COLUMNS[1:], map(one_line, cells), strict=True))
            lines += [f"  {one_line(name)}", *(f"    {row}" for row in format_table(rows))]
        blocks.append("\n".join(lines))
    return blocks


def _summary(report: Report) -> str:
    verdict = click.style(
        wording.verdict(report), fg="green" if report.passed else "red", bold=True
    )
    hint = "" if report.passed else "`olmtool explain RULE` says why a rule matters\n"
    return f"{hint}{verdict}: {wording.totals(report)}"
