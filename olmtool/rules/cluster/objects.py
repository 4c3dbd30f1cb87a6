"""Manifests that install well, and then get in the way of the whole cluster."""

from collections.abc import Iterator

from olmtool.bundle.grants import covers, names_resource
from olmtool.bundle.model import Bundle
from olmtool.core.document import Node
from olmtool.core.findings import Severity
from olmtool.core.platform import Target
from olmtool.core.rule import Fault
from olmtool.rules.subjects import BUNDLE

_ERROR_FOR_HUBS = {Target.OPERATORHUB: Severity.ERROR}
_DEFAULT_SCCS = frozenset(
    {
        "anyuid",
        "hostaccess",
        "hostmount-anyuid",
        "hostnetwork",
        "hostnetwork-v2",
        "node-exporter",
        "nonroot",
        "nonroot-v2",
        "privileged",
        "restricted",
        "restricted-v2",
    }
)


@BUNDLE.rule("object/pdb-blocks-eviction", Severity.WARNING, raised=_ERROR_FOR_HUBS)
def pdb_blocks_eviction(bundle: Bundle) -> Iterator[Fault]:
    """Each PodDisruptionBudget lets at least one pod be evicted.

    A node that runs such a pod can never be drained, which stalls the cluster's own upgrade.
    """
    for budget in bundle.objects_of_kind("PodDisruptionBudget"):
        for key, blocking in (("maxUnavailable", ("0", "0%")), ("minAvailable", ("100%",))):
            if (limit := budget["spec"][key]).text in blocking:
                message = f"with `{key}: {limit.text}`, no pod can ever be evicted"
                yield Fault(message, limit, "write `maxUnavailable: 1` instead")


@BUNDLE.rule("object/priority-class-global", Severity.WARNING, raised=_ERROR_FOR_HUBS)
def priority_class_global(bundle: Bundle) -> Iterator[Fault]:
    """No PriorityClass is the cluster's default.

    It would set the priority of every pod that names no class, and a cluster that already has a
    default refuses it.
    """
    for priority in bundle.objects_of_kind("PriorityClass"):
        if (default := priority["globalDefault"]).value is True:
            message = f"{priority['metadata']['name'].text} would apply to the whole cluster"
            advice = "remove `globalDefault`, and set `priorityClassName` on the operator's pods"
            yield Fault(message, default, advice)


def _rules_granting(
    bundle: Bundle, group: str, resource: str, *verbs: str
) -> Iterator[tuple[str, Node]]:
    for role in bundle.objects_of_kind("Role", "ClusterRole"):
        for rule in role["rules"]:
            if names_resource(rule, group, resource) and covers(rule["verbs"], verbs):
                yield f"{role['kind'].text} {role['metadata']['name'].text}", rule


@BUNDLE.rule("object/rbac-pdb-write", Severity.WARNING)
def rbac_pdb_write(bundle: Bundle) -> Iterator[Fault]:
    """No Role or ClusterRole manifest grants writing PodDisruptionBudgets.

    Whoever holds that right can keep nodes from being drained.
    """
    verbs = ("create", "update", "patch")
    for role, rule in _rules_granting(bundle, "policy", "poddisruptionbudgets", *verbs):
        advice = "grant only `get`, `list` and `watch`, unless its holder manages budgets"
        yield Fault(f"{role} grants writing PodDisruptionBudgets", rule["verbs"], advice)


@BUNDLE.rule("object/rbac-default-scc-write", Severity.WARNING, raised=_ERROR_FOR_HUBS)
def rbac_default_scc_write(bundle: Bundle) -> Iterator[Fault]:
    """No Role or ClusterRole manifest grants changing OpenShift's own security constraints.

    The platform's pods depend on those SecurityContextConstraints, and a changed one can break
    the cluster's upgrade.
    """
    resource = ("security.openshift.io", "securitycontextconstraints")
    for role, rule in _rules_granting(bundle, *resource, "delete", "update", "patch"):
        if touched := sorted(_DEFAULT_SCCS.intersection(rule["resourceNames"].texts)):
            message = f"{role} grants changing the default constraints {', '.join(touched)}"
            yield Fault(message, rule["verbs"], "grant only the verb `use` on them")
