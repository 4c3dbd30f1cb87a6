import pytest

from olmtool.bundle.format import INSTALL_MODES
from olmtool.rules.registry import all_rules
from olmtool.rules.subjects import Operator
from olmtool.rules.tenancy import BARS_OLM_V1, describe_tenancy
from tests.rules.examples import rbac, webhooks
from tests.rules.examples.rbac import granted, granted_locally, modes, rule
from tests.support.bundles import CRD_NAME, Draft


def rows_after(*changes):
    draft = Draft()
    for change in changes:
        change(draft)
    bundle = draft.load()
    return {row.mode: row for row in describe_tenancy(Operator(bundle, bundle.csv)).modes}


def test_permissions_follow_the_mode():
    rows = rows_after(modes(*INSTALL_MODES), granted_locally(rule("", "secrets", "get")))

    leases = "leases.coordination.k8s.io"
    assert rows["AllNamespaces"].rights == (
        f"cluster-wide: writes {CRD_NAME} and {leases}; reads secrets"
    )
    assert rows["SingleNamespace"].rights == (
        f"cluster-wide: writes {CRD_NAME}. "
        f"In its own and the target namespace: writes {leases}; reads secrets"
    )
    assert [row.olm_v1.split()[0] for row in rows.values()] == ["only", "only", "no:", "yes"]


def test_a_cluster_scoped_resource_is_out_of_reach_from_a_namespace():
    rows = rows_after(modes(*INSTALL_MODES), granted_locally(rule("", "nodes", "list")))

    assert "reads nodes" in rows["AllNamespaces"].rights
    assert "nodes" not in rows["OwnNamespace"].rights


def test_several_targets_include_its_own_namespace_only_with_that_mode():
    alone = rows_after(modes("MultiNamespace"))
    with_own = rows_after(modes("MultiNamespace", "OwnNamespace"))

    assert list(alone) == ["MultiNamespace"]
    assert "must not be among" in alone["MultiNamespace"].operator_group
    assert "may be among" in with_own["MultiNamespace"].operator_group


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (granted(rbac.EVERYTHING), "cluster-wide: anything"),
        (granted(rule("*", "*", "list")), "reads everything"),
        (granted(rule("", "secrets", "get", resourceNames=["a"])), "reads named secrets"),
        (rbac.bound(rbac.account(), to="edit"), "In its own namespace: holds the role edit"),
        (lambda b: b.install.update(permissions=[], clusterPermissions=[]), "none"),
        (lambda b: b.install.update(permissions="all"), "unknown"),
    ],
)
def test_rights_are_named_as_far_as_they_are_known(change, says):
    assert says in rows_after(change)["AllNamespaces"].rights


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (webhooks.requiring_a_crd, "no: it declares dependencies"),
        (webhooks.api_service(), "no: it owns an APIService"),
        (webhooks.CONVERTED_TWICE, "no: a webhook is invalid"),
        (lambda b: b.add_object("Job"), "no: it ships an unsupported kind"),
        (webhooks.intercepting("operators.coreos.com"), "yes"),
        (webhooks.BY_SERVICE, "yes"),
    ],
)
def test_olm_v1_is_judged_whatever_the_target(change, verdict):
    assert rows_after(change)["AllNamespaces"].olm_v1 == verdict


def test_every_obstacle_to_olm_v1_is_a_rule():
    assert set(BARS_OLM_V1) <= set(all_rules())
