"""Which well-known resources live in a namespace and which do not, by API group."""


def _by_group(table: dict[str, str]) -> dict[str, frozenset[str]]:
    return {group: frozenset(resources.split()) for group, resources in table.items()}


NAMESPACED = _by_group(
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

NAMESPACED_IN_ADD_ONS = _by_group(
    {
        "apps.openshift.io": "deploymentconfigs",
        "build.openshift.io": "buildconfigs builds",
        "cert-manager.io": "certificates issuers",
        "image.openshift.io": "imagestreams",
        "monitoring.coreos.com": "podmonitors prometheusrules servicemonitors",
        "route.openshift.io": "routes",
    }
)

CLUSTER_SCOPED = _by_group(
    {
        "": "namespaces nodes persistentvolumes",
        "admissionregistration.k8s.io": "mutatingwebhookconfigurations "
        "validatingwebhookconfigurations",
        "apiextensions.k8s.io": "customresourcedefinitions",
        "apiregistration.k8s.io": "apiservices",
        "authentication.k8s.io": "tokenreviews",
        "authorization.k8s.io": "subjectaccessreviews",
        "certificates.k8s.io": "certificatesigningrequests",
        "networking.k8s.io": "ingressclasses",
        "rbac.authorization.k8s.io": "clusterrolebindings clusterroles",
        "scheduling.k8s.io": "priorityclasses",
        "storage.k8s.io": "csidrivers csinodes storageclasses volumeattachments",
    }
)
