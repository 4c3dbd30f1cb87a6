"""The JSON report. Its fields are a public contract: add to them, never rename or remove."""

import json
from typing import Any

from olmtool.core.findings import Finding, Report


def format_json(report: Report) -> str:
    document = {
        "schemaVersion": 1,
        "passed": report.passed,
        "findings": [_finding(finding) for finding in report.findings],
        "skipped": [{"rule": skipped.rule, "reason": skipped.reason} for skipped in report.skipped],
    }
    return json.dumps(document, indent=2)


def _finding(finding: Finding) -> dict[str, Any]:
    hop = finding.hop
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
        "hop": hop
        and {"from": hop.source, "to": hop.target, "channels": hop.channels, "olm": hop.olm},
        "witness": finding.witness,
    }
