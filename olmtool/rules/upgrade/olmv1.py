"""Hops that OLM v1 refuses, though OLM v0 may take them."""

from collections.abc import Iterator

from olmtool.core.findings import Aspect, Severity
from olmtool.core.platform import Target
from olmtool.core.rule import Fault, Skip
from olmtool.crd.model import CRD_KIND, Crd
from olmtool.crd.preflight import objections
from olmtool.rules import olmv1
from olmtool.rules.subjects import CRD_HOP, HOP
from olmtool.rules.upgrade.apis import added_requirements
from olmtool.rules.upgrade.manifests import changed_pairs, operators, unread_change
from olmtool.rules.upgrade.modes import ALL_NAMESPACES, converted_crds
from olmtool.upgrade.transition import Transition

_OLM_V1 = frozenset({Aspect.OLM_V1})


@HOP.rule(
    "upgrade/olmv1-unsupported",
    Severity.ERROR,
    target=Target.OLM_V1,
    yields_to=(
        "olmv1/install-mode-unsupported",
        "olmv1/dependencies-unsupported",
        "olmv1/api-service-unsupported",
        "olmv1/webhook-rule-forbidden",
    ),
)
def olmv1_unsupported(transition: Transition) -> Iterator[Fault | Skip]:
    """OLM v1 can install the release that a hop leads to.

    It does not fall back to another release, so the ClusterExtension stays where it is and
    reports an error. The `olmv1/` rules describe each cause.
    """
    old, new = operators(transition)
    checks = [olmv1.api_service_unsupported, olmv1.webhook_rule_forbidden]
    outcomes: list[Fault | Skip] = [fault for check in checks for fault in check(new)]
    # A mode or a dependency that this very hop changes has a rule of its own.
    if ALL_NAMESPACES not in old.csv.supported_modes:
        outcomes += olmv1.install_mode_unsupported(new)
    if not any(added.stops_olm_v1 for added in added_requirements(transition)):
        outcomes += olmv1.dependencies_unsupported(new)
    for outcome in outcomes:
        yield outcome._replace(breaks=_OLM_V1) if isinstance(outcome, Fault) else outcome


@CRD_HOP.rule("crd/olmv1-preflight", Severity.ERROR, target=Target.OLM_V1)
def olmv1_preflight(transition: Transition) -> Iterator[Fault | Skip]:
    """Each changed CRD passes OLM v1's upgrade safety preflight.

    The preflight compares the two CRDs, reads no resources, and refuses every change that it
    does not know to be safe. That includes harmless ones, such as a dropped pattern or a reworded
    CEL message. The upgrade is blocked until the user sets
    `spec.install.preflight.crdUpgradeSafety.enforcement: None` in the ClusterExtension.
    """
    if skip := unread_change(transition, CRD_KIND):
        yield skip
    for pair in changed_pairs(transition, CRD_KIND):
        old, new = map(Crd.decode, pair)
        if skip := _unfit(old, new):
            yield skip
            continue
        # OLM v1 deletes a CRD that leaves the bundle, so the live one is always the old bundle's.
        history = (transition.history or {}).get(new.name)
        stored = history.stored if history else [v.name for v in old.versions if v.storage]
        csv = transition.new.csv
        by_webhook = csv is not None and new.name in converted_crds(csv)
        for objection in objections(old, new, stored, by_webhook):
            yield Fault(
                f"OLM v1's preflight refuses {new.name}: {objection.text} ({objection.check})",
                objection.at,
                "undo the change, or tell users of OLM v1 to set "
                "`crdUpgradeSafety.enforcement: None` for this upgrade",
                breaks=_OLM_V1,
            )


def _unfit(old: Crd, new: Crd) -> Skip | None:
    if new.is_v1beta1:
        return Skip(f"{new.node.file.path} is a v1beta1 CRD, which OLM v1 cannot install")
    for crd in (old, new):
        if (wrong := crd.mistyped(crd.spec)) is not None:
            return Skip(f"`{wrong.dotted_path}` in {wrong.file.path} has the wrong type")
        if not crd.versions or not all(version.schema.present for version in crd.versions):
            return Skip(f"{crd.node.file.path} lacks a schema for OLM v1's preflight to compare")
    return None
