"""The types of a Deployment's `spec`. Only the commonly edited fields are listed."""

import re

from olmtool.core.object_meta import OBJECT_META
from olmtool.core.shape import (
    ANY,
    BOOLEAN,
    INT32,
    INT64,
    NUMBER,
    STRING,
    STRING_MAP,
    STRINGS,
    Either,
    ListOf,
    MapOf,
    Scalar,
    Struct,
    strings,
)

_QUANTITY = re.compile(r" *[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)? *")
QUANTITY = Either(
    Scalar("a quantity such as 500m or 128Mi", str, accepts=_QUANTITY.fullmatch), NUMBER
)
INT_OR_STRING = Either(INT32, STRING)

LABEL_SELECTOR = Struct(
    {
        "matchLabels": STRING_MAP,
        "matchExpressions": ListOf(Struct({**strings("key operator"), "values": STRINGS})),
    }
)

_MAPPING = MapOf(ANY)
_PORT = Struct({**strings("name protocol hostIP"), "containerPort": INT32, "hostPort": INT32})
_CONTAINER = Struct(
    {
        **strings("name image imagePullPolicy workingDir"),
        **dict.fromkeys(("livenessProbe", "readinessProbe", "securityContext"), _MAPPING),
        "command": STRINGS,
        "args": STRINGS,
        "env": ListOf(Struct({**strings("name value"), "valueFrom": _MAPPING})),
        "envFrom": ListOf(_MAPPING),
        "ports": ListOf(_PORT),
        "resources": Struct({"limits": MapOf(QUANTITY), "requests": MapOf(QUANTITY)}, partial=True),
        "volumeMounts": ListOf(
            Struct({**strings("name mountPath"), "readOnly": BOOLEAN}, partial=True)
        ),
    },
    partial=True,
)
_POD_SPEC = Struct(
    {
        **strings("serviceAccountName serviceAccount priorityClassName"),
        **dict.fromkeys(("imagePullSecrets", "tolerations", "volumes"), ListOf(_MAPPING)),
        **dict.fromkeys(("affinity", "securityContext"), _MAPPING),
        "containers": ListOf(_CONTAINER),
        "initContainers": ListOf(_CONTAINER),
        "nodeSelector": STRING_MAP,
        "terminationGracePeriodSeconds": INT64,
    },
    partial=True,
)

DEPLOYMENT_SPEC = Struct(
    {
        **dict.fromkeys(("replicas", "minReadySeconds"), INT32),
        **dict.fromkeys(("revisionHistoryLimit", "progressDeadlineSeconds"), INT32),
        "paused": BOOLEAN,
        "selector": LABEL_SELECTOR,
        "strategy": _MAPPING,
        "template": Struct({"metadata": OBJECT_META, "spec": _POD_SPEC}),
    }
)
