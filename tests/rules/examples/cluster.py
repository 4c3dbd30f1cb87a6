import json
from functools import partial

from olmtool.core.platform import Platform, Target
from olmtool.core.versions import parse_version
from tests.rules.examples.csv import annotated, spec
from tests.rules.examples.listing import granted
from tests.rules.harness import both, fails, passes, run_on_bundle, skips

REMOVED = "api/removed"
HINT = "api/removed-rbac-hint"
MAX_REQUIRED = "openshift/max-version-required"
LABEL_REQUIRED = "openshift/versions-label-required"
MAX_INVALID = "openshift/max-version-invalid"
EVICTION = "object/pdb-blocks-eviction"
SCC_WRITE = "object/rbac-default-scc-write"

HUB = frozenset({Target.OLM_V0, Target.OPERATORHUB})
ON_HUB = partial(run_on_bundle, platform=Platform(HUB))
ON_OPENSHIFT = partial(run_on_bundle, platform=Platform(HUB | {Target.OPENSHIFT}))
OLD = spec(minKubeVersion="1.16.0")
ON_PSPS = granted("policy", "podsecuritypolicies", "use")


def on_kubernetes(version):
    return partial(run_on_bundle, platform=Platform(kube_version=parse_version(version)))


def budget(api_version="policy/v1", **limit):
    return lambda b: b.add_object("PodDisruptionBudget", api_version=api_version, spec=limit)


def priority(version="v1", **fields):
    api_version = f"scheduling.k8s.io/{version}"
    return lambda b: b.add_object("PriorityClass", api_version=api_version, value=9, **fields)


def role(group, resource, verb, **fields):
    rule = {"apiGroups": [group], "resources": [resource], "verbs": [verb], **fields}
    return lambda b: b.add_object("Role", api_version="rbac.authorization.k8s.io/v1", rules=[rule])


def on_scc(verb, name):
    return role("security.openshift.io", "securitycontextconstraints", verb, resourceNames=[name])


def creates(kind, version):
    return lambda b: b.owned[0]["resources"].append({"kind": kind, "name": "", "version": version})


def offered(releases):
    return lambda b: b.annotations.update({"com.redhat.openshift.versions": releases})


def held_at(*values):
    items = "".join(f"- type: olm.maxOpenShiftVersion\n  value: {value}\n" for value in values)
    return lambda b: b.put("metadata/properties.yaml", f"properties:\n{items}")


def held_by_annotation(value):
    return annotated("olm.properties", f'[{{"type": "olm.maxOpenShiftVersion", "value": {value}}}]')


BETA_BUDGET = both(OLD, budget("policy/v1beta1", maxUnavailable=1))
BETA_PRIORITY = both(OLD, priority("v1beta1"))
FLOW_SCHEMA = {"group": "flowcontrol.apiserver.k8s.io", "version": "v1beta3", "kind": "FlowSchema"}

EXAMPLES = [
    fails(REMOVED, BETA_BUDGET, "to policy/v1", at="policy/v1beta1"),
    fails(REMOVED, both(BETA_BUDGET, BETA_PRIORITY), "removed", count=2),
    fails(
        REMOVED,
        both(BETA_PRIORITY, BETA_PRIORITY),
        "priorityclass-5.yaml",
        also=["bundle/object-duplicate"],
    ),
    fails(REMOVED, budget("policy/v1beta1"), "`spec.minKubeVersion` is", severity="error"),
    fails(REMOVED, BETA_BUDGET, run=on_kubernetes("1.24.9")),
    fails(REMOVED, BETA_BUDGET, "is 1.25.0", run=on_kubernetes("1.25.0"), severity="error"),
    fails(REMOVED, BETA_BUDGET, "newest OpenShift", run=ON_OPENSHIFT, severity="error"),
    fails(REMOVED, both(BETA_BUDGET, offered("=v4.12")), run=ON_OPENSHIFT, severity="error"),
    fails(REMOVED, both(BETA_BUDGET, offered("v4.8-v4.11")), run=ON_OPENSHIFT),
    fails(REMOVED, both(OLD, creates("CronJob", "batch/v1beta1")), "1.25", at="batch/v1beta1"),
    fails(REMOVED, spec(nativeAPIs=[FLOW_SCHEMA]), "1.32", at="v1beta3"),
    passes(REMOVED, both(budget(maxUnavailable=1), creates("CronJob", "batch/v1"))),
    fails(HINT, ON_PSPS, at="podsecuritypolicies"),
    passes(HINT, granted("policy", "poddisruptionbudgets", "get")),
    passes(HINT, both(ON_PSPS, creates("PodSecurityPolicy", "policy/v1beta1")), also=(REMOVED,)),
    fails(MAX_REQUIRED, BETA_PRIORITY, "has no", also=(REMOVED,)),
    fails(MAX_REQUIRED, both(BETA_PRIORITY, held_at('"4.9"')), at="4.9", also=(REMOVED,)),
    passes(MAX_REQUIRED, both(BETA_PRIORITY, held_at('"4.8"')), also=(REMOVED,)),
    passes(
        MAX_REQUIRED,
        both(BETA_PRIORITY, held_by_annotation(json.dumps("4.8"))),
        also=(REMOVED, "csv/properties-annotation"),
    ),
    skips(MAX_REQUIRED, both(BETA_PRIORITY, held_at("4.8.1")), also=(REMOVED, MAX_INVALID)),
    fails(LABEL_REQUIRED, both(BETA_PRIORITY, offered("v4.6")), at="v4.6", also=(REMOVED,)),
    fails(LABEL_REQUIRED, both(BETA_PRIORITY, offered("v4.6-v4.9")), also=(REMOVED,)),
    passes(LABEL_REQUIRED, both(BETA_PRIORITY, offered("v4.6-v4.8")), also=(REMOVED,)),
    fails(MAX_INVALID, held_at("4.16.2"), 'write "4.16"', at="4.16.2"),
    fails(MAX_INVALID, held_at('""'), "no version", run=ON_OPENSHIFT, severity="error"),
    fails(MAX_INVALID, held_at('"4.16"', '"4.17"'), "twice", run=ON_OPENSHIFT, severity="error"),
    fails(MAX_INVALID, held_at('"4.16"', '"4.16"'), "merges", run=ON_OPENSHIFT),
    fails(MAX_INVALID, held_at("4.20"), 'read as 4.2\nwrite "4.20"', run=ON_OPENSHIFT),
    fails(
        MAX_INVALID,
        held_by_annotation("4.20"),
        'write "4.20"',
        at="olm.properties",
        also=("csv/properties-annotation",),
    ),
    skips(MAX_INVALID, held_at("[4.16"), also=("bundle/metadata-unparseable",)),
    passes(MAX_INVALID, held_at("v4.16.0")),
    fails(EVICTION, budget(maxUnavailable=0), at="maxUnavailable"),
    fails(EVICTION, budget(maxUnavailable="0%"), run=ON_HUB, severity="error"),
    fails(EVICTION, budget(minAvailable="100%")),
    passes(EVICTION, budget(maxUnavailable="25%")),
    fails("object/priority-class-global", priority(globalDefault=True), at="globalDefault"),
    passes("object/priority-class-global", priority(globalDefault=False)),
    fails("object/rbac-pdb-write", role("policy", "poddisruptionbudgets", "*"), "Role extra"),
    passes("object/rbac-pdb-write", role("policy", "poddisruptionbudgets", "get")),
    fails(SCC_WRITE, on_scc("patch", "anyuid"), "anyuid"),
    passes(SCC_WRITE, on_scc("use", "anyuid")),
    passes(SCC_WRITE, on_scc("patch", "kettle")),
]
