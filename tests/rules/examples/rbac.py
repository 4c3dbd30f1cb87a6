from functools import partial

from olmtool.core.platform import Platform, Target
from tests.rules.harness import both, fails, passes, run_on_bundle, skips
from tests.support.bundles import ACCOUNT, GROUP

RULE = "rbac/rule-invalid"
BINDING = "rbac/binding-invalid"
ADMIN = "rbac/cluster-admin"
UNREACHABLE = "rbac/owned-api-unreachable"
FIXED = "rbac/binding-namespace-fixed"
WIDE = "rbac/cluster-wide-for-namespaced"
RBAC = "rbac.authorization.k8s.io"
ON_THE_HUB = partial(
    run_on_bundle, platform=Platform(frozenset({Target.OLM_V0, Target.OPERATORHUB}))
)


def rule(group, resource, *verbs, **fields):
    return {"apiGroups": [group], "resources": [resource], "verbs": list(verbs), **fields}


URL = {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}
EVERYTHING = rule("*", "*", "*")
KETTLES = rule(GROUP, "kettles", "list", "watch")


def granted(*rules, section="clusterPermissions"):
    return lambda b: b.install[section][0]["rules"].extend(rules)


def granted_locally(*rules):
    return granted(*rules, section="permissions")


def only_granted(*rules):
    return lambda b: b.install["clusterPermissions"][0].update(rules=list(rules))


def modes(*supported):
    return lambda b: [mode.update(supported=name in supported) for name, mode in b.modes.items()]


def role(*rules, kind="ClusterRole", **fields):
    return lambda b: b.add_object(kind, "extra", f"{RBAC}/v1", rules=list(rules), **fields)


def account(name=ACCOUNT, **fields):
    return {"kind": "ServiceAccount", "name": name, **fields}


def bound(*subjects, to="extra", kind="RoleBinding", **reference):
    reference = {
        "apiGroup": RBAC,
        "kind": reference.pop("of", "ClusterRole"),
        "name": to,
        **reference,
    }
    fields = {"roleRef": reference, "subjects": list(subjects)}
    return lambda b: b.add_object(kind, "extra", f"{RBAC}/v1", **fields)


def cluster_scoped(b):
    b.crd["spec"]["scope"] = "Cluster"


bound_everywhere = partial(bound, kind="ClusterRoleBinding")
PROMETHEUS = account("prometheus", namespace="monitoring")
OWN = modes("OwnNamespace")

EXAMPLES = [
    fails(RULE, granted_locally(URL), "`clusterPermissions`", at="nonResourceURLs"),
    fails(RULE, granted({**URL, "apiGroups": [""]}), "both"),
    fails(RULE, granted({**URL, "resourceNames": ["a"]}), "both"),
    fails(RULE, granted({"resources": ["pods"], "verbs": ["get"]}), "no `apiGroups`"),
    fails(RULE, granted({"apiGroups": [""], "verbs": ["get"]}), "no `resources`"),
    fails(RULE, granted(rule("", "pods")), "no verbs"),
    fails(RULE, role(URL, kind="Role"), "a ClusterRole"),
    fails(RULE, role({"apiGroups": [""], "resources": ["pods"]}), "no verbs"),
    fails(RULE, role({**URL, "verbs": "get"}), "must be a list"),
    passes(RULE, both(granted(URL), role(URL))),
    passes(RULE, granted({**URL, "apiGroups": [], "resources": None})),
    passes(RULE, granted(rule(None, "pods", "get"))),
    passes(RULE, role()),
    fails(BINDING, bound_everywhere(account()), "no namespace", at=ACCOUNT),
    fails(BINDING, bound_everywhere(PROMETHEUS, of="Role"), "ClusterRole"),
    fails(BINDING, bound(PROMETHEUS, to=""), "no role"),
    fails(BINDING, bound(PROMETHEUS, apiGroup="v1"), RBAC),
    fails(BINDING, bound({"kind": "Account", "name": "a"}), "no kind of subject"),
    fails(BINDING, bound(account("{{ name }}")), "not the name"),
    fails(BINDING, bound(account(apiGroup=RBAC)), "remove `apiGroup`"),
    fails(BINDING, bound("someone"), "must be a mapping"),
    passes(BINDING, bound(account(), {"kind": "Group", "name": "Tea Drinkers"}, apiGroup="")),
    passes(BINDING, bound_everywhere()),
    fails(ADMIN, granted(EVERYTHING), "anything"),
    fails(ADMIN, granted_locally(EVERYTHING), "in the AllNamespaces mode"),
    fails(ADMIN, bound_everywhere(PROMETHEUS, to="cluster-admin"), "whole cluster"),
    fails(ADMIN, bound(account(), to="cluster-admin"), "whole namespace"),
    fails(
        ADMIN,
        both(role(EVERYTHING), bound_everywhere(account(namespace="tea"))),
        also=(FIXED,),
    ),
    fails(
        ADMIN,
        granted(rule("", "secrets", "*"), rule(RBAC, "roles", "bind"), rule("*", "*", "get")),
        f"`bind` on `roles.{RBAC}`, `get` on `*.*` and `*` on `secrets`",
        severity="info",
    ),
    passes(ADMIN, both(OWN, granted_locally(EVERYTHING))),
    passes(ADMIN, granted(rule(GROUP, "*", "*"))),
    passes(ADMIN, granted(rule(RBAC, "clusterroles", "bind", resourceNames=["view"]))),
    passes(ADMIN, role(EVERYTHING)),
    fails(UNREACHABLE, only_granted(), "may list or watch", at="kettles"),
    fails(UNREACHABLE, only_granted(rule(GROUP, "kettles", "list")), "may watch"),
    fails(UNREACHABLE, only_granted({**KETTLES, "resourceNames": ["kitchen"]})),
    fails(
        UNREACHABLE,
        both(cluster_scoped, OWN, only_granted(), granted_locally(KETTLES)),
        "in the OwnNamespace mode",
    ),
    fails(UNREACHABLE, only_granted(rule(GROUP, "kettles", "create")), severity="info"),
    fails(UNREACHABLE, only_granted(rule(RBAC, "clusterroles", "escalate")), severity="info"),
    passes(UNREACHABLE, both(cluster_scoped, only_granted(), granted_locally(KETTLES))),
    passes(UNREACHABLE, only_granted(rule(GROUP, "*", "list"), rule("*", "kettles", "watch"))),
    passes(UNREACHABLE, both(only_granted(), role(KETTLES), bound(account()))),
    skips(UNREACHABLE, both(only_granted(), bound(account(), to="admin")), "bound to admin"),
    fails(FIXED, bound(account(namespace="tea")), "no `namespace`", at="namespace: tea"),
    fails(
        FIXED,
        bound_everywhere({"kind": "User", "name": f"system:serviceaccount:tea:{ACCOUNT}"}),
        "install in tea",
    ),
    passes(FIXED, bound(PROMETHEUS, account())),
    fails(WIDE, both(OWN, granted(rule("", "secrets", "get"))), f"secrets and kettles.{GROUP}"),
    fails(WIDE, OWN, "only OwnNamespace", severity="warning", run=ON_THE_HUB),
    passes(WIDE, modes("OwnNamespace", "AllNamespaces")),
    passes(
        WIDE,
        both(
            OWN,
            cluster_scoped,
            granted(rule("", "nodes", "list"), rule("", "events", "create"), URL),
            granted(rule("", "configmaps", "get", resourceNames=["cluster-info"])),
        ),
    ),
]
