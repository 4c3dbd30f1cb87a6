"""Well-known resources that live in a namespace, by API group. Others may be of either scope."""


def _by_group(table: dict[str, str]) -> dict[str, frozenset[str]]:
    return {group: frozenset(resources.split()) for group, resources in table.items()}


KUBERNETES = _by_group(
    {
        "": "configmaps endpoints events limitranges persistentvolumeclaims pods podtemplates "
        "replicationcontrollers resourcequotas secrets serviceaccounts services",
        "apps": "controllerrevisions daemonsets deployments replicasets statefulsets",
        "autoscaling": "horizontalpodautoscalers",
        "batch": "cronjobs jobs",
        "coordination.k8s.io": "leases",
        "discovery.k8s.io": "endpointslices",
        "events.k8s.io": "events",
        "networking.k8s.io": "ingresses networkpolicies",
        "policy": "poddisruptionbudgets",
        "rbac.authorization.k8s.io": "rolebindings roles",
        "storage.k8s.io": "csistoragecapacities",
    }
)

ADD_ONS = _by_group(
    {
        "apps.openshift.io": "deploymentconfigs",
        "build.openshift.io": "buildconfigs builds",
        "cert-manager.io": "certificates issuers",
        "image.openshift.io": "imagestreams",
        "monitoring.coreos.com": "podmonitors prometheusrules servicemonitors",
        "route.openshift.io": "routes",
    }
)
