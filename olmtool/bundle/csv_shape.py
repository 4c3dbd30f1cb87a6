"""The types of a ClusterServiceVersion's fields."""

from olmtool.bundle.deployment_shape import INT_OR_STRING, kubernetes_type
from olmtool.core.object_meta import OBJECT_META
from olmtool.core.shape import (
    ANY,
    BOOLEAN,
    INT32,
    STRING,
    STRING_MAP,
    STRINGS,
    ListOf,
    MapOf,
    Scalar,
    Shape,
    Struct,
    strings,
)
from olmtool.core.versions import is_release, parse_tolerant_version

_VERSION = Scalar("a version such as 1.2.0", str, accepts=parse_tolerant_version, nullable=False)
_RELEASE = Scalar(
    'a string such as "1" or "rc.2", of at most 20 characters',
    str,
    accepts=lambda text: not text or is_release(text),
)

_POLICY_RULE = Struct(
    dict.fromkeys(("verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"), STRINGS)
)
_PERMISSIONS = ListOf(Struct({"serviceAccountName": STRING, "rules": ListOf(_POLICY_RULE)}))
_INSTALL_SPEC = Struct(
    {
        "deployments": ListOf(
            Struct({"name": STRING, "spec": kubernetes_type("DeploymentSpec"), "label": STRING_MAP})
        ),
        "permissions": _PERMISSIONS,
        "clusterPermissions": _PERMISSIONS,
    }
)

_DESCRIPTORS = ListOf(
    Struct({**strings("path displayName description"), "x-descriptors": STRINGS, "value": ANY})
)
_API: dict[str, Shape] = {
    **strings("name version kind displayName description"),
    **dict.fromkeys(("specDescriptors", "statusDescriptors", "actionDescriptors"), _DESCRIPTORS),
    "resources": ListOf(Struct(strings("name kind version"))),
}
_API_SERVICE = {**_API, **strings("group deploymentName"), "containerPort": INT32}

_WEBHOOK_RULE = Struct(
    {
        **dict.fromkeys(("operations", "apiGroups", "apiVersions", "resources"), STRINGS),
        "scope": STRING,
    }
)
_WEBHOOK = Struct(
    {
        **strings("generateName type deploymentName webhookPath"),
        **strings("failurePolicy matchPolicy sideEffects reinvocationPolicy"),
        "containerPort": INT32,
        "targetPort": INT_OR_STRING,
        "timeoutSeconds": INT32,
        "rules": ListOf(_WEBHOOK_RULE),
        "objectSelector": kubernetes_type("LabelSelector"),
        "admissionReviewVersions": STRINGS,
        "conversionCRDs": STRINGS,
    }
)


def _owned_and_required(fields: dict[str, Shape]) -> Struct:
    return Struct(dict.fromkeys(("owned", "required"), ListOf(Struct(fields))))


_LINK = Struct(strings("name url"))
_SPEC = Struct(
    {
        **strings("displayName description maturity minKubeVersion replaces"),
        "version": _VERSION,
        "release": _RELEASE,
        "install": Struct({"strategy": STRING, "spec": _INSTALL_SPEC}),
        "installModes": ListOf(Struct({"type": STRING, "supported": BOOLEAN})),
        "customresourcedefinitions": _owned_and_required(_API),
        "apiservicedefinitions": _owned_and_required(_API_SERVICE),
        "webhookdefinitions": ListOf(_WEBHOOK),
        "nativeAPIs": ListOf(Struct(strings("group version kind"))),
        "keywords": STRINGS,
        "maintainers": ListOf(Struct(strings("name email"))),
        "provider": _LINK,
        "links": ListOf(_LINK),
        "icon": ListOf(Struct(strings("base64data mediatype"))),
        "labels": STRING_MAP,
        "annotations": STRING_MAP,
        "selector": kubernetes_type("LabelSelector"),
        "cleanup": Struct({"enabled": BOOLEAN}),
        "skips": STRINGS,
        "relatedImages": ListOf(Struct(strings("name image"))),
    }
)

CSV_SHAPE = Struct(
    {**strings("apiVersion kind"), "metadata": OBJECT_META, "spec": _SPEC, "status": MapOf(ANY)}
)
