"""A small bundle that breaks no rule, as data for a test to change."""

import base64
import json

from olmtool.bundle.model import Bundle
from olmtool.core.tree import MemoryTree
from olmtool.core.yaml.writer import dump_yaml

PACKAGE = "kettle-operator"
GROUP = "tea.example.com"
CRD_NAME = f"kettles.{GROUP}"
ACCOUNT = "kettle-controller"
IMAGE = f"registry.example.com/tea/kettle-operator@sha256:{'ab' * 32}"
KEY = "operators.operatorframework.io.bundle."

CSV_FILE = f"manifests/{PACKAGE}.clusterserviceversion.yaml"
CRD_FILE = "manifests/kettles.yaml"
SERVICE_FILE = "manifests/metrics.yaml"
ANNOTATIONS_FILE = "metadata/annotations.yaml"
DEPENDENCIES_FILE = "metadata/dependencies.yaml"


class Draft:
    """The clean bundle, with a name for each part that tests change in place.

    `files` maps a path to its content: data to write as YAML or JSON, or text or bytes as they
    are. A path that ends in `/` is an empty directory, which exists only on disk.
    """

    def __init__(self, version="1.2.0"):
        self.csv = _csv(version)
        self.crd = crd()
        self.service = _service()
        self.annotations = _annotations()
        self.files = {
            CSV_FILE: self.csv,
            CRD_FILE: self.crd,
            SERVICE_FILE: self.service,
            ANNOTATIONS_FILE: {"annotations": self.annotations},
        }
        self.spec = self.csv["spec"]
        self.csv_annotations = self.csv["metadata"]["annotations"]
        self.owned = self.spec["customresourcedefinitions"]["owned"]
        self.modes = {mode["type"]: mode for mode in self.spec["installModes"]}
        self.install = self.spec["install"]["spec"]
        self.deployment = self.install["deployments"][0]
        self.pod = self.deployment["spec"]["template"]["spec"]
        self.container = self.pod["containers"][0]
        self.crd_version = self.crd["spec"]["versions"][0]
        self.schema = self.crd_version["schema"]["openAPIV3Schema"]
        self.spec_schema = self.schema["properties"]["spec"]

    def put(self, path, content):
        self.files[path] = content

    def remove(self, prefix):
        self.files = {p: content for p, content in self.files.items() if not p.startswith(prefix)}

    def move(self, old, new):
        """Rename a file or a directory."""
        self.files = {path.replace(old, new, 1): content for path, content in self.files.items()}

    def rewrite(self, path, change):
        """Pass a file's text through `change`. Later changes to its data have no effect."""
        self.files[path] = change(_encode(path, self.files[path]).decode())

    def add_object(self, kind, name="extra", api_version="v1", metadata=(), **fields):
        header = {"apiVersion": api_version, "kind": kind}
        manifest = {**header, "metadata": {"name": name, **dict(metadata)}, **fields}
        self.put(f"manifests/{kind.lower()}-{len(self.files)}.yaml", manifest)

    def add_webhook(self, **fields):
        self.spec.setdefault("webhookdefinitions", []).append({**_webhook(), **fields})

    def set_examples(self, *resources):
        self.csv_annotations["alm-examples"] = json.dumps(resources, indent=2)

    def depend_on(self, kind, value):
        listed = self.files.setdefault(DEPENDENCIES_FILE, {"dependencies": []})
        listed["dependencies"].append({"type": kind, "value": value})

    def contents(self):
        return {p: _encode(p, data) for p, data in self.files.items() if not p.endswith("/")}

    def tree(self, shown_as="bundle"):
        return MemoryTree(self.contents(), shown_as)

    def load(self):
        return Bundle(self.tree())

    def write(self, directory):
        for path in self.files:
            (directory / path.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        for path, content in self.contents().items():
            (directory / path).write_bytes(content)
        return directory


def _encode(path, content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2) if path.endswith(".json") else dump_yaml(content)
    return content.encode() if isinstance(content, str) else content


def kettle(**fields):
    """A resource that the clean CRD admits."""
    resource = {"apiVersion": f"{GROUP}/v1", "kind": "Kettle", "metadata": {"name": "kitchen"}}
    return {**resource, "spec": {"litres": 2}, **fields}


def crd(kind="Kettle"):
    plural = f"{kind.lower()}s"
    properties = {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
        "spec": {"type": "object", "properties": {"litres": {"type": "integer", "minimum": 1}}},
        "status": {"type": "object", "properties": {"boiling": {"type": "boolean"}}},
    }
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": properties}},
        "subresources": {"status": {}},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [version],
        },
    }


def _annotations():
    return {
        f"{KEY}mediatype.v1": "registry+v1",
        f"{KEY}manifests.v1": "manifests/",
        f"{KEY}metadata.v1": "metadata/",
        f"{KEY}package.v1": PACKAGE,
        f"{KEY}channels.v1": "stable",
        f"{KEY}channel.default.v1": "stable",
        "com.redhat.openshift.versions": "v4.15",
    }


def _service():
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "kettle-metrics"},
        "spec": {"selector": {"app": "kettle"}, "ports": [{"name": "metrics", "port": 8080}]},
    }


def _webhook():
    rule = {"apiGroups": [GROUP], "apiVersions": ["v1"], "resources": ["kettles"]}
    return {
        "type": "ValidatingAdmissionWebhook",
        "generateName": f"validate.{GROUP}",
        "deploymentName": "kettle-manager",
        "containerPort": 443,
        "targetPort": 9443,
        "webhookPath": "/validate",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "rules": [{**rule, "operations": ["CREATE", "UPDATE"]}],
    }


def _install():
    container = {
        "name": "manager",
        "image": IMAGE,
        "args": ["--leader-elect"],
        "ports": [{"name": "metrics", "containerPort": 8080}],
        "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}},
        "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8081}},
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8081}},
    }
    template = {
        "metadata": {"labels": {"app": "kettle"}},
        "spec": {"serviceAccountName": ACCOUNT, "containers": [container]},
    }
    deployment = {
        "replicas": 1,
        "selector": {"matchLabels": {"app": "kettle"}},
        "template": template,
    }

    def grant(group, *resources):
        verbs = ["get", "list", "watch", "create", "update"]
        rule = {"apiGroups": [group], "resources": list(resources), "verbs": verbs}
        return [{"serviceAccountName": ACCOUNT, "rules": [rule]}]

    return {
        "deployments": [{"name": "kettle-manager", "spec": deployment}],
        "permissions": grant("coordination.k8s.io", "leases"),
        "clusterPermissions": grant(GROUP, "kettles", "kettles/status"),
    }


def _csv(version):
    icon = b'<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>'
    annotations = {
        "alm-examples": json.dumps([kettle(status={"boiling": False})], indent=2),
        "capabilities": "Basic Install",
        "categories": "Developer Tools",
        "containerImage": IMAGE,
        "createdAt": "2024-05-01T12:00:00Z",
        "description": "Keeps kettles on the boil",
        "repository": "https://example.com/tea/kettle-operator",
        "support": "Example Tea",
    }
    owned = {
        "name": CRD_NAME,
        "version": "v1",
        "kind": "Kettle",
        "displayName": "Kettle",
        "description": "A kettle to keep on the boil",
        "resources": [{"kind": "Pod", "name": "", "version": "v1"}],
        "specDescriptors": [{"path": "litres", "displayName": "Litres"}],
        "statusDescriptors": [{"path": "boiling", "displayName": "Boiling"}],
    }
    modes = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": f"{PACKAGE}.v{version}", "annotations": annotations},
        "spec": {
            "displayName": "Kettle Operator",
            "description": "Fills kettles and keeps them on the boil.",
            "version": version,
            "minKubeVersion": "1.28.0",
            "keywords": ["tea"],
            "provider": {"name": "Example Tea"},
            "maintainers": [{"name": "Maintainers", "email": "maintainers@example.com"}],
            "links": [{"name": "Source", "url": "https://example.com/tea"}],
            "icon": [{"base64data": base64.b64encode(icon).decode(), "mediatype": "image/svg+xml"}],
            "installModes": [{"type": m, "supported": m == "AllNamespaces"} for m in modes],
            "customresourcedefinitions": {"owned": [owned]},
            "install": {"strategy": "deployment", "spec": _install()},
            "relatedImages": [{"name": "manager", "image": IMAGE}],
        },
    }
