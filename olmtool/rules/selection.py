"""Which rules a run uses, and how severe their findings are."""

from collections.abc import Iterable, Mapping

from olmtool.core.errors import UsageError, closest
from olmtool.core.findings import Severity
from olmtool.core.platform import Platform, Target
from olmtool.core.rule import Rule
from olmtool.rules.registry import all_rules
from olmtool.rules.subjects import ONLINE

_TARGET_OF_GROUP: dict[str, Target | None] = {
    "olmv1": Target.OLM_V1,
    "hub": Target.OPERATORHUB,
    "practice": Target.OPERATORHUB,
    "pipeline": Target.OPENSHIFT,
    "openshift": Target.OPENSHIFT,
    "scorecard": None,
    "multiarch": None,
    "image": None,
}


def target_of(rule: Rule) -> Target | None:
    """The least target that runs the rule; None if it runs only when selected, or online."""
    return rule.target or _TARGET_OF_GROUP.get(rule.group, Target.OLM_V0)


def matching_rules(patterns: Iterable[str]) -> set[str]:
    """The ids that the patterns name. Each is an id, or a group such as `csv` or `csv/`."""
    known = all_rules()
    rules = known.values()
    matched: set[str] = set()
    for pattern in patterns:
        name = pattern.removesuffix("*").removesuffix("/")
        found = {name} if name in known else {rule.id for rule in rules if rule.group == name}
        if not found:
            guess = closest(name, {word for rule in rules for word in (rule.id, rule.group)})
            advice = f"did you mean `{guess}`?" if guess else "`olmtool rules` lists them"
            raise UsageError(f"`{pattern}` is no rule and no group of rules", advice)
        matched |= found
    return matched


class Selection:
    """Holds only plain values, so that it can be sent to a worker process."""

    def __init__(
        self,
        platform: Platform | None = None,
        select: Iterable[str] = (),
        ignore: Iterable[str] = (),
        severities: Mapping[str, Severity] | None = None,
    ) -> None:
        self.platform = platform or Platform()
        targeted = {r.id for r in all_rules().values() if target_of(r) in self.platform.targets}
        online = {rule.id for rule in ONLINE.rules}
        if self.platform.online:
            targeted |= online
        self.ids = frozenset((matching_rules(select) or targeted) - matching_rules(ignore))
        self.online_ids = self.ids & online
        """Those that need a registry."""
        self.overrides = dict(severities or {})
        """By rule id."""

    def severity(self, rule: Rule, of_case: Severity | None = None) -> Severity:
        """The user's override, else that of the case, else the most that a target demands."""
        if chosen := self.overrides.get(rule.id) or of_case:
            return chosen
        demanded = [level for target, level in rule.raised if target in self.platform.targets]
        return min([rule.severity, *demanded], key=list(Severity).index)
