"""Take a bundle apart into the manifests that it could have been generated from."""

from pathlib import Path
from typing import Any, NamedTuple

from olmtool.actions.well_typed import require_well_typed
from olmtool.bundle.csv import Csv
from olmtool.bundle.format import CSV_KIND
from olmtool.bundle.grants import RBAC_GROUP
from olmtool.bundle.model import Bundle
from olmtool.core.document import Node
from olmtool.core.yaml.writer import dump_yaml


class Adoption(NamedTuple):
    files: dict[Path, bytes]
    settings: dict[str, Any]
    """The keys of olmtool.yaml that put the bundle together again."""


def adopt_bundle(bundle: Bundle, csv: Csv, directory: Path) -> Adoption:
    require_well_typed(bundle)
    manifests = directory / "manifests"
    files = {
        manifests / file.name: file.content
        for file in bundle.manifest_files
        if not any(document["kind"].text == CSV_KIND for document in file.require_documents())
    }
    install = csv.spec["install"]["spec"]
    objects = [_deployment(entry) for entry in install["deployments"]]
    for section, kind in (("permissions", "Role"), ("clusterPermissions", "ClusterRole")):
        for number, grant in enumerate(install[section], 1):
            objects += _grant(grant, kind, number)
    files[manifests / "from-csv" / "operator.yaml"] = "---\n".join(map(dump_yaml, objects)).encode()

    settings: dict[str, Any] = {"input": [manifests.as_posix()]}
    granted = {grant["serviceAccountName"].text for grant in csv.permissions}
    if extra := granted - {deployment.service_account for deployment in csv.deployments}:
        settings["extraServiceAccounts"] = sorted(extra)
    if webhooks := csv.spec["webhookdefinitions"].value:
        patch = directory / "webhooks.patch.yaml"
        files[patch] = dump_yaml({"spec": {"webhookdefinitions": webhooks}}).encode()
        settings["patches"] = [patch.as_posix()]
    for key, entries in (("dependencies", bundle.dependencies), ("properties", bundle.properties)):
        if entries.value:
            settings[key] = entries.value
    return Adoption(files, settings)


def _deployment(entry: Node) -> dict[str, Any]:
    labels = {"labels": entry["label"].mapping} if entry["label"] else {}
    metadata = {"name": entry["name"].text, **labels}
    spec = entry["spec"].value
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def _grant(grant: Node, kind: str, number: int) -> list[dict[str, Any]]:
    account = grant["serviceAccountName"].text
    name = f"{account}-{kind.lower()}-{number}"
    common = {"apiVersion": f"{RBAC_GROUP}/v1", "metadata": {"name": name}}
    binding = {
        "kind": f"{kind}Binding",
        "roleRef": {"apiGroup": RBAC_GROUP, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account}],
    }
    return [{**common, "kind": kind, "rules": grant["rules"].value or []}, {**common, **binding}]
