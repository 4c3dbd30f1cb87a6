"""What the report knows about each hop, and the one word that colours it."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from olmtool.core.findings import Answer, Finding, HopVerdict, Report, Severity
from olmtool.report.wording import grouped
from olmtool.upgrade.model import Olm


class Verdict(StrEnum):
    BREAKS = "breaks"
    UNDECIDED = "undecided"
    UNCHECKED = "unchecked"
    SAFE = "safe"


class Judgement(NamedTuple):
    answers: list[tuple[str, Answer | None]]
    """Each question, with None if the hop was not checked."""
    verdicts: dict[Olm, Verdict]
    findings: list[int]
    """Places in the list of findings."""


class Judge:
    def __init__(self, report: Report, findings: Sequence[Finding]) -> None:
        self._verdicts = grouped(report.hops, lambda v: (v.package, v.hop.source, v.hop.target))
        self._findings = grouped(
            enumerate(findings),
            lambda pair: pair[1].hop and (pair[1].hop.source, pair[1].hop.target),
        )

    def of(self, package: str, source: str, target: str) -> Judgement:
        checks = self._verdicts.get((package, source, target), [])
        found = {
            place: finding
            for place, finding in self._findings.get((source, target), [])
            if not finding.package or finding.package == package
        }
        server = _worst(check.api_server for check in checks)
        resources = _worst(check.resources for check in checks)
        passes = {olm: _worst(_passes(check, olm) for check in checks) for olm in Olm}
        answers = [
            ("Does the API server take the new CRDs?", server),
            *((f"Does OLM {olm} let the upgrade through?", passes[olm]) for olm in Olm),
            ("Do users' resources stay valid and whole?", resources),
        ]
        verdicts = {
            olm: Verdict.BREAKS
            if any(_is_other_error(finding, olm) for finding in found.values())
            else _VERDICTS[_worst([server, passes[olm], resources])]
            for olm in Olm
        }
        return Judgement(answers, verdicts, list(found))


_VERDICTS = {
    Answer.NO: Verdict.BREAKS,
    Answer.UNKNOWN: Verdict.UNDECIDED,
    None: Verdict.UNCHECKED,
    Answer.YES: Verdict.SAFE,
}
"""Worst first."""


def _worst(answers: Iterable[Answer | None]) -> Answer | None:
    return min(answers, key=list(_VERDICTS).index, default=None)


def _passes(check: HopVerdict, olm: Olm) -> Answer:
    return check.olm_v0 if olm is Olm.V0 else check.olm_v1


def _is_other_error(finding: Finding, olm: Olm) -> bool:
    """An error that none of the answers covers must not lie on a hop that looks safe."""
    applies = finding.hop is not None and olm in (finding.hop.olm or Olm)
    return applies and finding.severity is Severity.ERROR and not finding.breaks
