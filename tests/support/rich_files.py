"""Valid files of every kind, each with as many of the fields that olmtool reads as it can hold."""

import copy

from tests.support import assembling
from tests.support.bundles import (
    ACCOUNT,
    ANNOTATIONS_FILE,
    CRD_NAME,
    GROUP,
    IMAGE,
    PACKAGE,
    Draft,
    kettle,
)
from tests.support.catalogs import bundle_object
from tests.support.scenarios import Base64Json, JsonText, Stream

V0, V1, V2 = (f"{PACKAGE}.v1.{minor}.0" for minor in range(3))
GVK = {"group": "water.example.com", "version": "v1", "kind": "Tap"}
_PORTS = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}
_FIELDS = {
    "litres": {"type": "integer", "minimum": 1, "maximum": 9, "multipleOf": 1, "default": 2},
    "tea": {"type": "string", "enum": ["green"], "description": "What to brew", "nullable": True},
    "owner": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 9, "format": "hostname"},
    "cups": {
        "type": "array",
        "maxItems": 4,
        "items": _PORTS,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name"],
    },
    "notes": {"type": "object", "additionalProperties": {"type": "string"}},
    "size": {
        "x-kubernetes-int-or-string": True,
        "anyOf": [{"type": "integer"}, {"type": "string"}],
    },
}


def under(directory, files):
    return {f"{directory}/{path}": content for path, content in files.items()}


def resource():
    spec = {"litres": 2, "tea": "green", "owner": "me", "cups": [{"name": "a"}], "size": 1}
    metadata = {"name": "kitchen", "namespace": "home", "labels": {"room": "kitchen"}}
    return kettle(metadata=metadata, spec={**spec, "notes": {"a": "b"}}, status={"boiling": False})


def bundle(version="1.2.0", replaces=V1):
    draft = Draft(version)
    _enrich_crd(draft)
    _enrich_pod(draft)
    draft.csv["metadata"]["labels"] = {"operatorframework.io/arch.amd64": "supported"}
    draft.csv_annotations |= {
        "alm-examples": JsonText([resource()]),
        "olm.properties": JsonText([{"type": "olm.maxOpenShiftVersion", "value": "4.30"}]),
        "operators.operatorframework.io/internal-objects": JsonText([CRD_NAME]),
        "operatorframework.io/suggested-namespace": "tea",
    }
    if replaces:
        draft.spec |= {"replaces": replaces, "skips": [f"{PACKAGE}.v1.0.9"]}
        draft.csv_annotations["olm.skipRange"] = f">=1.0.0 <{version}"
    draft.spec["nativeAPIs"] = [{"group": "apps", "version": "v1", "kind": "Deployment"}]
    required = {"name": "taps.water.example.com", "version": "v1", "kind": "Tap"}
    draft.spec["customresourcedefinitions"]["required"] = [required]
    draft.owned[0]["specDescriptors"][0]["x-descriptors"] = ["urn:alm:descriptor:text"]
    draft.add_webhook(objectSelector={"matchLabels": {"a": "b"}}, timeoutSeconds=5)
    role = assembling.role("pods")
    draft.put("manifests/role.yaml", role)
    draft.put("manifests/binding.yaml", assembling.binding("pods", assembling.account(ACCOUNT)))
    draft.add_object("ConfigMap", data={"tea": "green"})
    draft.depend_on("olm.package", {"packageName": "tap", "version": ">=1.0.0"})
    draft.depend_on("olm.gvk", dict(GVK))
    either = [{"gvk": dict(GVK)}, {"cel": {"rule": "true"}}]
    draft.depend_on("olm.constraint", {"failureMessage": "No tap", "any": {"constraints": either}})
    label = {"type": "olm.label", "value": {"label": "tea"}}
    draft.put("metadata/properties.yaml", {"properties": [label]})
    return draft


def _enrich_crd(draft):
    draft.spec_schema["properties"] = copy.deepcopy(_FIELDS)
    draft.spec_schema["required"] = ["litres"]
    rule = {"rule": "self.litres < 9", "message": "It boils over", "fieldPath": ".litres"}
    draft.spec_schema["x-kubernetes-validations"] = [rule]
    column = {"name": "Litres", "type": "integer", "jsonPath": ".spec.litres"}
    draft.crd_version["additionalPrinterColumns"] = [column]
    draft.crd["spec"]["names"] |= {"singular": "kettle", "shortNames": ["kt"]}
    draft.crd["spec"]["conversion"] = {"strategy": "None"}
    draft.crd["status"] = {"storedVersions": ["v1"]}


def _enrich_pod(draft):
    watched = {"fieldRef": {"fieldPath": "metadata.annotations['olm.targetNamespaces']"}}
    draft.container["env"] = [
        {"name": "WATCH_NAMESPACE", "valueFrom": watched},
        {"name": "RELATED_IMAGE_WHISTLE", "value": IMAGE},
    ]
    draft.container["volumeMounts"] = [{"name": "tea", "mountPath": "/tea"}]
    draft.pod["volumes"] = [{"name": "tea", "configMap": {"name": "extra"}}]
    draft.pod["securityContext"] = {"runAsNonRoot": True}


def rarer_bundle():
    """What `bundle` has no room for: an API service, conversion, and a CRD in its old form."""
    draft = Draft()
    owned = {"group": "steam.example.com", "version": "v1", "kind": "Cloud", "name": "clouds"}
    served = {**owned, "deploymentName": "kettle-manager", "containerPort": 8443}
    draft.spec["apiservicedefinitions"] = {"owned": [served], "required": [{**GVK, "name": "taps"}]}
    draft.add_webhook(type="ConversionWebhook", conversionCRDs=[CRD_NAME], rules=None)
    service = {"name": "hooks", "namespace": "tea", "path": "/convert"}
    hook = {"conversionReviewVersions": ["v1"], "clientConfig": {"service": service}}
    draft.crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": hook}
    scale = {"specReplicasPath": ".spec.litres", "statusReplicasPath": ".status.litres"}
    draft.crd_version["subresources"]["scale"] = scale
    draft.crd_version["selectableFields"] = [{"jsonPath": ".spec.litres"}]
    old = {"group": GROUP, "version": "v1", "names": {"kind": "Pot", "plural": "pots"}}
    old |= {"scope": "Cluster", "validation": {"openAPIV3Schema": copy.deepcopy(_PORTS)}}
    kind, api = "CustomResourceDefinition", "apiextensions.k8s.io/v1beta1"
    draft.put("manifests/pots.yaml", assembling.manifest(api, kind, f"pots.{GROUP}", spec=old))
    draft.owned.append({"name": f"pots.{GROUP}", "version": "v1", "kind": "Pot"})
    return draft


def catalog():
    """1.0.0 and 1.1.0: one with its manifests, one with CSV metadata."""
    first, second = bundle_object(V0, "1.0.0", PACKAGE), bundle_object(V1, "1.1.0", PACKAGE)
    names = {"kind": "Kettle", "plural": "kettles"}
    versions = [{"name": "v1", "served": True, "storage": True}]
    crd = Draft().crd | {"spec": {"group": GROUP, "names": names, "versions": versions}}
    modes = [{"type": "AllNamespaces", "supported": True}]
    csv = assembling.base(V0, version="1.0.0", displayName="Kettle", description="Boils")
    first["properties"] += [_typed("olm.bundle.object", data=Base64Json(m)) for m in (csv, crd)]
    second["relatedImages"] = [{"name": "manager", "image": IMAGE}]
    second["properties"] += [
        _typed("olm.gvk", group=GROUP, version="v1", kind="Kettle"),
        _typed("olm.gvk.required", **GVK),
        _typed("olm.package.required", packageName="tap", versionRange=">=1.0.0"),
        _typed("olm.constraint", all={"constraints": [{"gvk": dict(GVK)}]}),
        _typed("olm.csv.metadata", installModes=modes, annotations={"a": "b"}, minKubeVersion="1"),
        {"type": "olm.maxOpenShiftVersion", "value": "4.30"},
    ]
    entries = [
        {"reference": {"schema": "olm.bundle", "name": V0}, "message": "Too old"},
        {"reference": {"schema": "olm.channel", "name": "old"}, "message": "Use stable"},
    ]
    deprecations = {"schema": "olm.deprecations", "package": PACKAGE, "entries": entries}
    notes = {"schema": "example.notes", "package": PACKAGE, "name": "notes", "properties": []}
    return Stream([*_package_and_channels(), first, second, deprecations, notes])


def _typed(type, **value):
    return {"type": type, "value": value}


def _package_and_channels():
    icon = {"base64data": "PHN2Zz4=", "mediatype": "image/svg+xml"}
    package = {"name": PACKAGE, "defaultChannel": "stable", "icon": icon, "description": "Boils"}
    head = {"name": V1, "replaces": V0, "skips": [f"{PACKAGE}.v0.9.0"], "skipRange": "<1.1.0"}
    channel = {"schema": "olm.channel", "package": PACKAGE}
    return [
        {"schema": "olm.package", **package},
        {**channel, "name": "stable", "entries": [{"name": V0}, head]},
        {**channel, "name": "old", "entries": [{"name": V0}]},
    ]


def _images():
    return [{"image": item["image"]} for item in catalog() if item["schema"] == "olm.bundle"]


def basic_template():
    bundles = [{"schema": "olm.bundle", **image} for image in _images()]
    entries = [*_package_and_channels(), *bundles, catalog()[-2]]
    return {"schema": "olm.template.basic", "entries": entries}


def semver_template():
    channels = {"GenerateMajorChannels": True, "GenerateMinorChannels": False}
    tiers = {"Candidate": {"Bundles": _images()}, "Stable": {"Bundles": _images()[:1]}}
    return {"Schema": "olm.semver", **channels, "DefaultChannelTypePreference": "major", **tiers}


def manifests():
    """What kustomize prints for an operator."""
    draft, make = bundle(), assembling
    draft.crd["spec"]["conversion"] = rarer_bundle().crd["spec"]["conversion"]
    draft.crd["metadata"]["annotations"] = {"cert-manager.io/inject-ca-from": "system/serving"}
    draft.spec_schema["properties"] = {"litres": {"type": "integer", "description": "How much"}}
    del draft.spec_schema["x-kubernetes-validations"], draft.spec_schema["required"]
    draft.pod["volumes"].append({"name": "cert", "secret": {"secretName": "serving"}})
    mount = {"name": "cert", "mountPath": "/tmp/k8s-webhook-server/serving-certs"}
    draft.container["volumeMounts"].append(mount)
    metadata = {"namespace": "system", "labels": {"app": "kettle"}}
    account = make.account(ACCOUNT)
    rule = {"apiGroups": [GROUP], "apiVersions": ["v1"], "resources": ["kettles"]}
    hook = {"sideEffects": "None", "admissionReviewVersions": ["v1"], "failurePolicy": "Fail"}
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}
    stages = [{"tests": [{"image": "example.com/scorecard:1"}]}]
    return Stream(
        [
            make.manifest("v1", "Namespace", "system"),
            draft.crd,
            make.manifest(
                "apps/v1", "Deployment", "kettle", metadata, spec=draft.deployment["spec"]
            ),
            make.manifest("v1", "ServiceAccount", ACCOUNT, imagePullSecrets=[{"name": "pull"}]),
            make.role("pods", aggregationRule=selectors),
            make.role("nodes", metadata={"labels": {"a": "b"}}),
            make.binding("pods", account),
            make.role("leases", "Role"),
            make.binding("leases", dict(account), kind="RoleBinding", role_kind="Role"),
            make.service(app="kettle", targetPort=9443),
            make.webhook(**hook, rules=[{**rule, "operations": ["CREATE"]}]),
            make.manifest("cert-manager.io/v1", "Certificate", "a", spec={"secretName": "serving"}),
            make.manifest("v1", "ConfigMap", "extra", data={"tea": "green"}),
            {"apiVersion": "v1", "kind": "List", "items": [kettle()]},
            make.manifest(
                "scorecard.operatorframework.io/v1alpha3", "Configuration", "config", stages=stages
            ),
        ]
    )


def base_csv():
    draft = Draft("0.0.0")
    draft.spec["install"] = {"strategy": "", "spec": {"deployments": None}}
    draft.csv_annotations["alm-examples"] = JsonText([kettle()])
    return draft.csv


def patches():
    operations = [
        {"op": "add", "path": "/spec/keywords/-", "value": "steam"},
        {"op": "copy", "from": "/spec/displayName", "path": "/metadata/annotations/support"},
    ]
    merge = {"spec": {"maturity": "stable"}, "metadata": {"labels": {"release": "v${VERSION}"}}}
    return Stream([merge, operations])


def project():
    api = {"api": {"crdVersion": "v1", "namespaced": True}, "webhooks": {"validation": True}}
    kind = {"domain": "example.com", "group": "tea", "kind": "Kettle", "version": "v1"}
    return {
        "domain": "example.com",
        "layout": ["go.kubebuilder.io/v4"],
        "projectName": PACKAGE,
        "repo": "example.com/kettle",
        "resources": [{**api, **kind, "path": "example.com/kettle/api/v1"}],
        "version": "3",
    }


GO_TYPES = b"""// +groupName=tea.example.com
package v1

type KettleSpec struct {
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Litres int `json:"litres"`
}

// Kettle boils water.
type Kettle struct {
	Spec KettleSpec `json:"spec"`
}
"""


def config():
    waiver = {
        "rule": "deployment/probe-missing",
        "reason": "Later",
        "package": PACKAGE,
        "bundle": "1.2.0",
    }
    return {
        "version": 1,
        "package": PACKAGE,
        "input": ["deploy.yaml"],
        "baseCsv": "base.yaml",
        "patches": ["patch.yaml"],
        "outputDir": "out",
        "dockerfile": "out.Dockerfile",
        "extraServiceAccounts": ["helper"],
        "image": "example.com/kettle:v${VERSION}",
        "images": {"RELATED_IMAGE_WHISTLE": "example.com/whistle:1"},
        "useImageDigests": False,
        "icon": "icon.svg",
        "descriptionFile": "description.md",
        "replaces": "auto",
        "skips": [f"{PACKAGE}.v1.0.9"],
        "skipRange": "<${VERSION}",
        "channels": ["stable"],
        "defaultChannel": "stable",
        "openshiftVersions": "v4.15",
        "csvAnnotations": {"support": "Tea"},
        "bundleAnnotations": {"example.com/team": "tea"},
        "installModes": ["AllNamespaces"],
        "dependencies": [_typed("olm.gvk", **GVK)],
        "properties": [{"type": "olm.maxOpenShiftVersion", "value": "4.30"}],
        "targets": ["operatorhub"],
        "kubeVersion": "1.30",
        "against": "catalog",
        "migrations": [{"bundle": V1, "crd": CRD_NAME}],
        "select": ["bundle", "csv", "deployment"],
        "ignore": ["scorecard"],
        "failOn": "error",
        "baseline": "baseline.json",
        "severity": {"csv/install-modes-missing": "warning"},
        "waivers": [{**waiver, "path": "*.yaml", "message": "limit"}],
        "catalog": {"path": "catalog", "migrateLevel": "none"},
        "bundleImage": "mock.example.com/kettle/bundle",
        "catalogImage": "mock.example.com/kettle/catalog",
        "catalogBase": "scratch",
        "hubs": ["operatorhub"],
        "variants": {"fast": {"channels": ["stable", "fast"], "csvAnnotations": {"support": None}}},
    }


def baseline():
    entry = {"path": f"bundle/{ANNOTATIONS_FILE}", "rule": "a/b", "severity": "error"}
    return {"schemaVersion": 1, "baseline": [{**entry, "message": "Old", "count": 1}]}


def ci():
    mapping = {"template_name": "a.yaml", "type": "olm.template.basic", "catalog_names": ["v4.16"]}
    fbc = {"enabled": True, "version_promotion_strategy": "always", "catalog_mapping": [mapping]}
    return {"reviewers": ["example-bot"], "fbc": fbc}


def release_config():
    edges = {"replaces": V1, "skips": [f"{PACKAGE}.v1.0.9"], "skipRange": "<1.2.0"}
    return {"catalog_templates": [{"template_name": "a.yaml", "channels": ["stable"], **edges}]}


def hub_config():
    tests = [{"name": "check_using_fbc", "ignore_operators": ["^kettle"]}]
    registries = ["quay.io/example/"]
    return {"organization": "community", "allowed_bundle_registries": registries, "tests": tests}
