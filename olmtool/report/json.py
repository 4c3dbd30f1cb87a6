"""The JSON report. Its fields are a public contract: add to them, never rename or remove."""

import json
from typing import Any

from olmtool.core.findings import Finding, Hop, Report


def format_json(report: Report) -> str:
    document = {
        "schemaVersion": 1,
        "passed": report.passed,
        "findings": [_finding(finding) for finding in report.findings],
        "skipped": [{"rule": skipped.rule, "reason": skipped.reason} for skipped in report.skipped],
        "waived": report.waived,
        "baselined": report.baselined,
    }
    return json.dumps(document, indent=2)


def hop_json(hop: Hop) -> dict[str, Any]:
    return {"from": hop.source, "to": hop.target, "channels": hop.channels, "olm": hop.olm}


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.value,
        "message": finding.message,
        "help": finding.help,
        "path": finding.location.path,
        "line": finding.location.line,
        "column": finding.location.column,
        "package": finding.package,
        "bundle": finding.bundle,
        "hop": finding.hop and hop_json(finding.hop),
        "witness": None if finding.witness is None else dict(finding.witness),
    }
