"""The result of a validation, which every output format draws on."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from olmtool.core.location import Location


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    def at_least(self, other: "Severity") -> bool:
        order = list(Severity)
        return order.index(self) <= order.index(other)


class Hop(NamedTuple):
    """The upgrade that a finding is about."""

    source: str
    target: str
    channels: tuple[str, ...]
    olm: tuple[str, ...]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    help: str
    location: Location
    package: str | None = None
    bundle: str | None = None
    hop: Hop | None = None
    witness: Mapping[str, Any] | None = None
    """A whole custom resource that shows the break. Set only when it was verified."""


class Skipped(NamedTuple):
    """A check that could not run. It neither passed nor failed."""

    rule: str
    reason: str


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    skipped: tuple[Skipped, ...] = ()
    fail_on: Severity = Severity.ERROR
    checked: tuple[str, ...] = ()
    """The path of each thing that was checked."""

    @property
    def passed(self) -> bool:
        return not any(finding.severity.at_least(self.fail_on) for finding in self.findings)
