"""What the API server refuses when OLM v0 creates the CSV.

OLM decodes the CSV and encodes it again, so an absent string reaches the server as "" and passes.
An absent list or optional value reaches it as null, which fails where the field is required.
"""

from collections.abc import Iterator

from olmtool.bundle.csv import Csv
from olmtool.bundle.deployment_shape import kubernetes_type
from olmtool.bundle.format import CSV_API_VERSION
from olmtool.core.document import Node
from olmtool.core.errors import closest
from olmtool.core.findings import Severity
from olmtool.core.names import is_base64
from olmtool.core.object_meta import metadata_faults
from olmtool.core.rule import Fault
from olmtool.core.shape import ListOf, Shape, Struct, describe
from olmtool.rules.subjects import OPERATOR, Operator

_WEBHOOK_TYPES = ("ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", "ConversionWebhook")
_KEY_DEFAULTS = {"protocol": "TCP"}
# A repeat in these is no valid Deployment either, and deployment/invalid reports it.
_LISTS_OF_A_DEPLOYMENT = ("containers", "initContainers", "volumes", "volumeMounts")


@OPERATOR.rule("csv/rejected-by-api-server", Severity.ERROR)
def rejected_by_api_server(operator: Operator) -> Iterator[Fault]:
    """The API server accepts the CSV.

    OLM v0 stores the CSV in the cluster, under a schema that operator-sdk does not check. The
    install fails on invalid metadata, on an incomplete webhook or permission, and on a Deployment
    that has no selector or that repeats an env variable or a port. A wrong `apiVersion` is a
    warning: kubectl fails on it, but OLM's client writes the right one over it.
    """
    csv = operator.csv
    checks = (_header_faults, _missing_fields, _webhook_faults, _descriptor_faults, _repeats)
    for check in checks:
        for fault in check(csv):
            if not isinstance(fault.at, Node) or csv.decoded.failure_touching(fault.at) is None:
                yield fault


def _header_faults(csv: Csv) -> Iterator[Fault]:
    version, metadata = csv.node["apiVersion"], csv.node["metadata"]
    if version.text not in ("", CSV_API_VERSION):
        message = f"no cluster serves CSVs as `{version.text}`"
        yield Fault(message, version, f"set `apiVersion: {CSV_API_VERSION}`", Severity.WARNING)
    if metadata["resourceVersion"]:
        message = "an object that has a `resourceVersion` cannot be created"
        yield Fault(message, metadata["resourceVersion"], "remove it: the cluster sets it")
    yield from metadata_faults(metadata)


def _missing_fields(csv: Csv) -> Iterator[Fault]:
    required = [(d.node["spec"]["selector"], "`matchLabels` for its pods") for d in csv.deployments]
    for permission in csv.permissions:
        required.append((permission["rules"], "what the account may do, or `[]`"))
        required += [(rule["verbs"], "verbs such as get and list") for rule in permission["rules"]]
    for webhook in csv.webhooks:
        required.append((webhook["sideEffects"], "the value None"))
        required.append((webhook["admissionReviewVersions"], "the list `[v1]`"))
    # With other content beside it, this is csv/required-field-missing.
    is_bare = not any(value.present for _, value in csv.install_spec.entries())
    if csv.spec["install"]["strategy"] and is_bare:
        required.append((csv.install_spec["deployments"], "the operator's Deployments"))
    for node, content in required:
        if not node.present:
            yield Fault(f"the CSV has no `{node.dotted_path}`", node, f"add it, with {content}")


def _webhook_faults(csv: Csv) -> Iterator[Fault]:
    for webhook in csv.webhooks:
        kind, port = webhook["type"], webhook["containerPort"]
        if kind.text not in _WEBHOOK_TYPES:
            meant = closest(kind.text, _WEBHOOK_TYPES) or f"one of {', '.join(_WEBHOOK_TYPES)}"
            message = f"`{kind.text}` is no type of webhook" if kind else "a webhook has no type"
            yield Fault(message, kind, f"set `type` to {meant}")
        if isinstance(port.value, int) and not 0 <= port.value <= 65535:
            yield Fault(f"{port.text} is not a port", port, "use a port from 1 to 65535")


def _descriptor_faults(csv: Csv) -> Iterator[Fault]:
    entries = csv.owned_crds + csv.required_crds + csv.owned_api_services
    for entry in entries + csv.required_api_services:
        for key in ("specDescriptors", "statusDescriptors", "actionDescriptors"):
            for descriptor in entry.node[key]:
                if descriptor.mapping.get("value") is None:
                    continue
                value = descriptor["value"]
                if not (value and isinstance(value.value, str) and is_base64(value.text)):
                    message = f"a descriptor's `value` must be base64, but is {describe(value)}"
                    yield Fault(message, value, "remove it; a default belongs in the CRD's schema")


def _repeats(csv: Csv) -> Iterator[Fault]:
    for deployment in csv.deployments:
        for items, keys in _keyed_lists(deployment.node["spec"], kubernetes_type("DeploymentSpec")):
            if items.path[-1] in _LISTS_OF_A_DEPLOYMENT or csv.decoded.failure_touching(items):
                continue
            seen = set()
            for item in items:
                name = "/".join(item[key].text or _KEY_DEFAULTS.get(key, "") for key in keys)
                if name in seen:
                    message = f"`{items.path[-1]}` lists `{name}` twice in {deployment.name}"
                    advice = "keep one of them: the schema of current OLM releases refuses a repeat"
                    yield Fault(message, item[keys[0]], advice)
                seen.add(name)


def _keyed_lists(node: Node, shape: Shape) -> Iterator[tuple[Node, tuple[str, ...]]]:
    if isinstance(shape, Struct):
        for key in node.mapping:
            if isinstance(field := shape.fields.get(key), Struct | ListOf):
                yield from _keyed_lists(node[key], field)
    elif isinstance(shape, ListOf) and isinstance(shape.item, Struct):
        if shape.keys:
            yield node, shape.keys
        for item in node:
            yield from _keyed_lists(item, shape.item)
