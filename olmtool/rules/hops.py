"""Running the rules on one hop, and summing up what they say about it."""

from collections.abc import Iterable

from olmtool.core.findings import Answer, Aspect, Finding, HopVerdict, Skipped
from olmtool.core.platform import Target
from olmtool.rules.engine import Outcome, run_rules
from olmtool.rules.registry import rule_named
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import CRD_HOP, HOP, JUDGED_HOP, JudgedHop
from olmtool.upgrade.transition import Transition


def check_hop(transition: Transition, selection: Selection) -> list[Outcome]:
    """A rule that judges the others' findings sees them all, selected or not."""
    if selection.of(JUDGED_HOP) and selection.is_by_hand:
        return judge_hop(transition, selection)[0]
    return _outcomes(transition, selection)


def _outcomes(transition: Transition, selection: Selection) -> list[Outcome]:
    old, new = transition.old, transition.new
    names = new.package or None, new.name or None
    outcomes = list(run_rules(CRD_HOP, transition, selection, *names))
    if old.csv and new.csv:
        outcomes += run_rules(HOP, transition, selection, *names)
    elif old.metadata_files or new.metadata_files:  # bundles, rather than two CRD files
        reason = f"{(new if old.csv else old).path} has no CSV that loads"
        outcomes += (Skipped(rule.id, reason) for rule in selection.of(HOP))
    # What only OLM v1 objects to is its own strictness, not a break of the version's promise.
    findings = [o for o in outcomes if isinstance(o, Finding) and not _is_only_about_v1(o)]
    judged = JudgedHop(transition, findings)
    outcomes += run_rules(JUDGED_HOP, judged, selection, *names)
    return [o._replace(hop=transition.hop) if isinstance(o, Finding) else o for o in outcomes]


def judge_hop(transition: Transition, selection: Selection) -> tuple[list[Outcome], HopVerdict]:
    """The selected outcomes, and a verdict from every rule: leaving one out makes no hop safe."""
    outcomes = _outcomes(transition, selection.all_of(HOP, CRD_HOP, JUDGED_HOP))
    answers = (_answer(aspect, outcomes) for aspect in Aspect)
    verdict = HopVerdict(transition.new.package, transition.hop, *answers)
    return [outcome for outcome in outcomes if rule_named(outcome.rule) in selection], verdict


def _answer(aspect: Aspect, outcomes: Iterable[Outcome]) -> Answer:
    answer = Answer.YES
    for outcome in outcomes:
        if isinstance(outcome, Finding) and aspect in outcome.breaks:
            return Answer.NO
        if isinstance(outcome, Finding):
            is_open = aspect in outcome.may_break
        else:
            is_open = aspect is Aspect.OLM_V1 or not _is_only_about_v1(outcome)
        if is_open:
            answer = Answer.UNKNOWN
    return answer


def _is_only_about_v1(outcome: Outcome) -> bool:
    return rule_named(outcome.rule).target is Target.OLM_V1
