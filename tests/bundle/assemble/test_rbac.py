from tests.support.assembling import Built, account, binding, deployment, manifest, role, rule


def grant(*resources, name="acme"):
    return {"serviceAccountName": name, "rules": [rule(resource) for resource in resources]}


def test_the_kind_of_binding_decides_the_scope():
    built = Built(
        deployment(), role("a"), role("b"), binding("a"), binding("b", kind="RoleBinding")
    )
    assert built.install["clusterPermissions"] == [grant("a")]
    assert built.install["permissions"] == [grant("b")]
    assert (built.files, built.warnings) == ({}, "")


def test_an_account_with_no_rules_is_listed_so_that_olm_creates_it():
    assert Built(deployment()).install["permissions"] == [grant()]
    assert "permissions" not in Built(deployment(serviceAccountName="default")).install


def test_other_subjects_keep_their_binding_and_role():
    other = account("prometheus", "monitoring")
    built = Built(deployment(), role("a"), binding("a", account(), other))
    assert built.install["clusterPermissions"] == [grant("a")]
    assert built.shipped["a-binding"]["subjects"] == [other]
    assert built.shipped["a"]["rules"] == [rule("a")]


def test_aggregation_is_expanded_through_every_level():
    first = {"clusterRoleSelectors": [{"matchLabels": {"to": "top"}}]}
    terms = [{"key": "to", "operator": "In", "values": ["middle"]}]
    second = {"clusterRoleSelectors": [{"matchExpressions": terms}]}
    built = Built(
        deployment(),
        role("top", rules=None, aggregationRule=first),
        role("middle", metadata={"labels": {"to": "top"}}, rules=[], aggregationRule=second),
        role("leaf", metadata={"labels": {"to": "middle"}}),
        role("unrelated"),
        binding("top"),
    )
    assert built.install["clusterPermissions"] == [grant("leaf")]
    assert "is aggregated" in built.warnings


def test_roles_of_one_name_are_told_apart_by_namespace():
    here, there = {"namespace": "system"}, {"namespace": "kube-system"}
    built = Built(
        deployment(metadata=here),
        role("a", "Role", here),
        role("a", "Role", there, rules=[rule("b")]),
        binding("a", kind="RoleBinding", role_kind="Role", metadata=there),
    )
    assert built.install["permissions"] == [grant("b")]
    assert "meant for the namespace kube-system" in built.warnings


def test_rights_that_cannot_be_carried_over_are_reported():
    outside = Built(deployment(), binding("system:auth-delegator"))
    assert "only if the operator is installed in system" in outside.warnings
    misnamed = Built(deployment(), role("a"), binding("a", account("acne")))
    assert "does not get these rights" in misnamed.warnings


def test_a_second_account_is_granted_only_when_named():
    agent = manifest("v1", "ServiceAccount", "agent")
    objects = deployment(), agent, role("a"), binding("a", account("agent"))
    assert "no Deployment runs as agent" in Built(*objects).warnings
    built = Built(*objects, extra_service_accounts=["agent", "agnet"])
    assert built.install["clusterPermissions"] == [grant("a", name="agent")]
    assert built.warnings == "the extra service account agnet is nowhere in the input"


def test_account_settings_move_to_pods_that_do_not_set_their_own():
    settings = {"imagePullSecrets": [{"name": "pull"}], "automountServiceAccountToken": False}
    own = {"imagePullSecrets": [{"name": "own"}], "automountServiceAccountToken": True}
    metadata = {"annotations": {"eks.amazonaws.com/role-arn": "arn"}}
    built = Built(
        deployment(),
        deployment("second", **own),
        manifest("v1", "ServiceAccount", "acme", metadata, **settings),
    )
    assert [{key: pod[key] for key in own} for pod in built.pods] == [settings, own]
    assert "eks.amazonaws.com/role-arn" in built.warnings
