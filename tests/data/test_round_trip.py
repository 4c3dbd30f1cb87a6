"""Published bundles, taken apart into plain manifests, assemble into the same operator."""

import copy
import json
import random

from olmtool.bundle.assemble import assemble
from olmtool.bundle.csv import Csv
from olmtool.bundle.recipe import Recipe
from olmtool.core.errors import OlmtoolError
from olmtool.core.tree import DiskTree
from tests.support.outside import FULL, newest_bundles

SAMPLE = 20
RBAC = "rbac.authorization.k8s.io"
ROLE_KINDS = {"permissions": "Role", "clusterPermissions": "ClusterRole"}
CRD = "CustomResourceDefinition"


def taken_apart(csv):
    """The objects that OLM would create from the CSV's install strategy."""
    for deployment in csv.deployments:
        metadata = {"name": deployment.name, "labels": deployment.node["label"].value}
        spec = deployment.node["spec"].value
        yield {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
    for section, kind in ROLE_KINDS.items():
        for index, grant in enumerate(csv.install_spec[section]):
            common = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": f"grant-{index}"}}
            yield {**common, "kind": kind, "rules": grant["rules"].value}
            yield {
                **common,
                "kind": f"{kind}Binding",
                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": f"grant-{index}"},
                "subjects": [{"kind": "ServiceAccount", "name": grant["serviceAccountName"].text}],
            }


def grants(csv):
    return sorted(
        (section, grant["serviceAccountName"].text, json.dumps(rule.value, sort_keys=True))
        for section in ROLE_KINDS
        for grant in csv.install_spec[section]
        for rule in grant["rules"]
    )


def deployments(csv, *, watch_target_namespaces=False):
    found = {}
    for deployment in csv.deployments:
        spec = copy.deepcopy(deployment.node["spec"].value)
        for container in spec["template"]["spec"]["containers"] if watch_target_namespaces else ():
            for variable in container.get("env") or ():
                if variable["name"] == "WATCH_NAMESPACE":
                    variable.pop("value", None)
                    path = "metadata.annotations['olm.targetNamespaces']"
                    variable["valueFrom"] = {"fieldRef": {"fieldPath": path}}
        found[deployment.name] = (deployment.node["label"].mapping, spec)
    return found


def crds(objects):
    return {
        value["metadata"]["name"]: (
            value["apiVersion"],
            value["metadata"].get("labels"),
            value["metadata"].get("annotations"),
            value["spec"],
        )
        for value in objects
        if value.get("kind") == CRD
    }


def round_trip(directory):
    """`same`, `conversion webhook`, or what went wrong."""
    tree = DiskTree(directory / "manifests")
    documents = [document for path in tree.walk() for document in tree.file(path).documents]
    before = Csv(next(d for d in documents if d["kind"].text == "ClusterServiceVersion"))
    if any(hook["type"].text == "ConversionWebhook" for hook in before.webhooks):
        return "conversion webhook"
    objects = [before.node.with_value(value) for value in taken_apart(before)]
    objects += [document for document in documents if document["kind"].text == CRD]
    accounts = [g["serviceAccountName"].text for s in ROLE_KINDS for g in before.install_spec[s]]
    recipe = Recipe(package=directory.parent.name, version="1.0.0", extra_service_accounts=accounts)
    try:
        assembly = assemble(objects, recipe)
    except OlmtoolError as error:
        return str(error)
    after = Csv(before.node.with_value(assembly.manifests[assembly.csv_file]))
    same = {
        "grants": grants(after) == grants(before),
        "Deployments": deployments(after) == deployments(before, watch_target_namespaces=True),
        "CRDs": crds(assembly.manifests.values()) == crds(d.mapping for d in documents),
    }
    return ", ".join(f"{part} differ" for part in same if not same[part]) or "same"


def test_published_bundles_come_back_the_same():
    bundles = newest_bundles()
    if not FULL:
        bundles = random.Random(0).sample(bundles, SAMPLE)

    outcomes = {bundle.parent.name: round_trip(bundle) for bundle in bundles}

    same = list(outcomes.values()).count("same")
    print(f"{same} of {len(outcomes)} bundles came back the same")
    assert {k: v for k, v in outcomes.items() if v not in ("same", "conversion webhook")} == {}
    assert same > len(outcomes) / 2
