import pytest

from olmtool.bundle.grants import Grant, Scope, read_access
from tests.rules.examples.rbac import (
    PROMETHEUS,
    URL,
    account,
    bound,
    bound_everywhere,
    granted,
    granted_locally,
    role,
    rule,
)
from tests.support.bundles import ACCOUNT, Draft


def access_after(*changes):
    draft = Draft()
    for change in changes:
        change(draft)
    bundle = draft.load()
    return read_access(bundle, bundle.csv)


def getting(resource, scope=Scope.CLUSTER, **fields):
    return Grant(scope, "", resource, "get", **fields)


@pytest.mark.parametrize(
    ("held", "wanted", "allowed"),
    [
        (rule("*", "*", "*"), getting("pods/log"), True),
        (rule("*", "*", "*"), getting("", url="/metrics"), False),
        (rule("apps", "*", "get"), getting("pods"), False),
        (rule("", "pods", "list"), getting("pods"), False),
        (rule("", "pods", "get"), getting("pods/log"), False),
        (rule("", "pods", "get"), getting("*"), False),
        (rule("", "*/log", "get"), getting("pods/log"), True),
        (rule("", "pods/*", "get"), getting("pods/log"), False),
        (rule("", "pods", "get"), getting("pods", name="a"), True),
        (rule("", "pods", "get", resourceNames=["a"]), getting("pods", name="a"), True),
        (rule("", "pods", "get", resourceNames=["a"]), getting("pods"), False),
        (rule("", "pods", "get", resourceNames=["*"]), getting("pods", name="a"), False),
        (URL, getting("", url="/metrics/more"), False),
        ({**URL, "nonResourceURLs": ["/metrics/*"]}, getting("", url="/metrics/more"), True),
    ],
)
def test_wildcards_match_as_in_kubernetes(held, wanted, allowed):
    assert access_after(granted(held)).allows(wanted) is allowed


def test_only_the_csvs_permissions_widen_in_all_namespaces():
    access = access_after(
        granted_locally(rule("", "pods", "get")), role(rule("", "secrets", "get")), bound(account())
    )

    assert access.allows(getting("pods", Scope.OWN)) and not access.allows(getting("pods"))
    assert access.in_all_namespaces().allows(getting("pods"))
    assert access.allows(getting("secrets", Scope.OWN))
    assert not access.in_all_namespaces().allows(getting("secrets", Scope.WATCHED))


def test_a_binding_counts_only_if_it_reaches_an_account_of_the_bundle():
    secrets = role(rule("", "secrets", "get"))
    everyone = access_after(
        secrets, bound_everywhere({"kind": "Group", "name": "system:authenticated"})
    )

    assert not access_after(secrets, bound_everywhere(PROMETHEUS)).allows(getting("secrets"))
    assert everyone.allows(getting("secrets"))
    assert {permission.account for permission in everyone.permissions} == {ACCOUNT}


def test_roles_that_the_cluster_defines_are_named_rather_than_guessed():
    aggregated = role(aggregationRule={"clusterRoleSelectors": [{}]})
    access = access_after(bound(account(), to="view"), aggregated, bound(account()))

    assert [outside.name for outside in access.outside_roles] == ["view", "extra"]


def test_growth_is_what_the_old_rights_did_not_cover():
    old = access_after(granted(rule("apps", "*", "get")), granted_locally(rule("", "pods", "get")))
    new = access_after(
        granted(rule("apps", "deployments", "get", "delete"), rule("", "pods", "get"))
    )

    added = new.beyond(old)

    assert [(grant.verb, grant.target) for grant in added] == [
        ("delete", "deployments.apps"),
        ("get", "pods"),
    ]
    assert added[getting("pods")].node["resources"].texts == ["pods"]
    assert new.beyond(access_after(bound_everywhere(account(), to="cluster-admin"))) == {}
