"""Small manifests for tests of assembling, written as YAML so that errors have lines."""

from olmtool.bundle.assemble import assemble
from olmtool.bundle.recipe import Recipe
from olmtool.core.document import SourceFile
from olmtool.core.yaml.writer import dump_yaml

RBAC = "rbac.authorization.k8s.io/v1"
IMAGE = "example.com/acme/operator:dev"


def manifest(api_version, kind, name, metadata=None, **fields):
    metadata = {"name": name, **(metadata or {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def container(name="manager", image=IMAGE, env=None, **fields):
    variables = {"env": [{"name": k, "value": v} for k, v in env.items()]} if env else {}
    return {"name": name, "image": image, **variables, **fields}


def deployment(name="acme", metadata=None, **pod):
    pod = {"serviceAccountName": "acme", "containers": [container()], **pod}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return manifest("apps/v1", "Deployment", name, metadata, spec=spec)


def base(name="acme.v0.0.0", annotations=None, **spec):
    modes = [{"type": "AllNamespaces", "supported": True}]
    return manifest(
        "operators.coreos.com/v1alpha1",
        "ClusterServiceVersion",
        name,
        annotations and {"annotations": annotations},
        spec={"version": "0.0.0", "installModes": modes, **spec},
    )


def crd(kind="Widget", versions=("v1",), **spec):
    plural = f"{kind.lower()}s"
    served = [{"name": name, "served": True, "storage": name == "v1"} for name in versions]
    spec = {"group": "acme.io", "names": {"kind": kind, "plural": plural}, **spec}
    name = f"{plural}.acme.io"
    api = "apiextensions.k8s.io/v1"
    return manifest(api, "CustomResourceDefinition", name, spec={"versions": served, **spec})


def rule(resource):
    return {"apiGroups": [""], "resources": [resource], "verbs": ["get"]}


def role(name, kind="ClusterRole", metadata=None, **fields):
    """Unless told otherwise, it grants the resource of its own name."""
    return manifest(RBAC, kind, name, metadata, **{"rules": [rule(name)], **fields})


def account(name="acme", namespace="system"):
    return {"kind": "ServiceAccount", "name": name, "namespace": namespace}


def binding(to, *subjects, kind="ClusterRoleBinding", role_kind="ClusterRole", metadata=None):
    reference = {"kind": role_kind, "name": to}
    subjects = list(subjects) or [account()]
    return manifest(RBAC, kind, f"{to}-binding", metadata, roleRef=reference, subjects=subjects)


def service(name="hooks", app="acme", **port):
    spec = {"selector": {"app": app}, "ports": [{"port": 443, **port}]}
    return manifest("v1", "Service", name, spec=spec)


def webhook(**fields):
    client = {"service": {"name": "hooks", "path": "/validate"}}
    hooks = [{"name": "v.acme.io", "clientConfig": client, **fields}]
    api = "admissionregistration.k8s.io/v1"
    return manifest(api, "ValidatingWebhookConfiguration", "hooks", webhooks=hooks)


def documents(*values, path="input.yaml"):
    """Each value is data, or YAML text."""
    text = "---\n".join(value if isinstance(value, str) else dump_yaml(value) for value in values)
    return SourceFile(path, text.encode()).require_documents()


class Built:
    """An assembly of the values, with short ways to its parts."""

    def __init__(self, *values, **choices):
        defaults = {"package": "acme", "version": "1.2.0", "fallback_base": documents(base())[0]}
        self.assembly = assemble(documents(*values), Recipe(**{**defaults, **choices}))
        self.files = dict(self.assembly.manifests)
        self.csv = self.files.pop(self.assembly.csv_file)
        self.spec = self.csv["spec"]
        self.annotations = self.csv["metadata"]["annotations"]
        self.install = self.spec["install"]["spec"]
        self.pods = [entry["spec"]["template"]["spec"] for entry in self.install["deployments"]]
        self.shipped = {value["metadata"]["name"]: value for value in self.files.values()}
        self.warnings = "\n".join(notice.message for notice in self.assembly.notices)
