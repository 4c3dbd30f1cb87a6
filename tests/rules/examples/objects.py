import base64
import random

from tests.rules.harness import both, fails, passes
from tests.support.bundles import ACCOUNT

METADATA = "bundle/object-metadata-invalid"
DUPLICATE = "bundle/service-account-duplicate"


def metadata(**fields):
    return lambda b: b.service["metadata"].update(fields)


def noise(size):
    """Text that gzip and base64 together leave at about its size."""
    text = base64.b64encode(random.Random(0).randbytes(size * 3 // 4)).decode()
    return lambda b: b.add_object("ConfigMap", data={"noise": text})


def described_at_length(size):
    return lambda b: b.schema.update(description="a" * size)


EXAMPLES = [
    fails(
        "bundle/kind-unsupported",
        lambda b: b.add_object("Deployment", metadata={"namespace": "a"}),
        "spec.install",
        at="kind:",
    ),
    fails("bundle/kind-unsupported", lambda b: b.add_object("Configmap"), "ConfigMap"),
    passes(
        "bundle/kind-unsupported",
        lambda b: b.add_object("PodMonitor", api_version="monitoring.coreos.com/v1"),
    ),
    fails("bundle/object-namespace-set", metadata(namespace="tea"), at="namespace: tea"),
    passes(
        "bundle/object-namespace-set", lambda b: b.csv["metadata"].update(namespace="placeholder")
    ),
    fails("bundle/object-namespace-set", lambda b: b.crd["metadata"].update(namespace="tea")),
    fails(METADATA, metadata(name=""), "no name"),
    fails(METADATA, metadata(name="a.b"), "for a Service"),
    fails(METADATA, metadata(labels={"a": True, "b": "c d"}), 'write "true"', count=2),
    fails(METADATA, metadata(labels={"a b": "c"}), "label key"),
    fails(METADATA, metadata(annotations={"a/b/c": ""}), "annotation key"),
    fails(METADATA, metadata(annotations={"a": "b" * 262144}), "262,145"),
    fails(METADATA, metadata(finalizers=["a b"]), "finalizer"),
    fails(METADATA, metadata(generation=-1), "negative"),
    fails(METADATA, metadata(ownerReferences=[{"kind": "A", "name": "a"}]), "apiVersion, uid"),
    passes(METADATA, metadata(annotations={"Example.com/A": "b"}, creationTimestamp=None)),
    passes(
        METADATA,
        lambda b: b.add_object("ClusterRole", "tea:Reader", "rbac.authorization.k8s.io/v1"),
    ),
    fails(DUPLICATE, lambda b: b.add_object("ServiceAccount", ACCOUNT), at=ACCOUNT),
    fails(
        DUPLICATE,
        both(
            lambda b: b.add_object("ServiceAccount", "own"),
            lambda b: b.pod.update(serviceAccountName="own"),
        ),
        severity="warning",
    ),
    passes(DUPLICATE, lambda b: b.add_object("ServiceAccount", "operand")),
    fails(
        "bundle/size-exceeded",
        both(noise(600_000), noise(500_000)),
        "largest: configmap-4.yaml",
        also=["bundle/object-duplicate"],
    ),
    fails("bundle/size-exceeded", described_at_length(1_600_000), "CustomResourceDefinition"),
    fails(
        "bundle/size-exceeded",
        lambda b: b.add_object("ConfigMap", data={"a": "b" * 1_100_000}),
        "this ConfigMap",
    ),
    fails("bundle/size-near-limit", noise(950_000), "% of the limit"),
    fails("bundle/size-near-limit", described_at_length(1_200_000), "CustomResourceDefinition"),
    passes("bundle/size-near-limit", described_at_length(1_000_000)),
]
