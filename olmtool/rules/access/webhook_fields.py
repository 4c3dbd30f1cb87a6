"""Whether the API server accepts the configurations that OLM makes of the CSV's webhooks."""

from collections.abc import Iterator

from olmtool.bundle.grants import WILDCARD
from olmtool.core.document import Node
from olmtool.core.errors import closest
from olmtool.core.findings import Severity
from olmtool.core.names import is_dns1035_label, is_label_value, is_qualified_name, is_subdomain
from olmtool.core.rule import Fault, Skip
from olmtool.crd.model import Crd
from olmtool.rules.access.webhooks import (
    MUTATING,
    admission_webhooks,
    conversion_webhooks,
    only_under_olm_v1,
    unread_webhooks,
)
from olmtool.rules.bundle.owned_crds import unread_entries
from olmtool.rules.subjects import OPERATOR, Operator

_CHOICES = {
    "sideEffects": ("None", "NoneOnDryRun"),
    "failurePolicy": ("Fail", "Ignore"),
    "matchPolicy": ("Exact", "Equivalent"),
}
_OPERATIONS = ("CREATE", "UPDATE", "DELETE", "CONNECT", WILDCARD)


@OPERATOR.rule("webhook/admission-field-invalid", Severity.ERROR)
def admission_field_invalid(operator: Operator) -> Iterator[Fault | Skip]:
    """Each field of an admission webhook has a value that the API server accepts.

    OLM copies the fields into a webhook configuration unchecked. When that is refused, the CSV
    never succeeds. Values that only `v1beta1` allowed, such as `sideEffects: Unknown`, are
    refused too.
    """
    if skip := unread_webhooks(operator.csv):
        yield skip
        return
    for webhook in admission_webhooks(operator.csv):
        for key, choices in _CHOICES.items():
            yield from _choice_faults(webhook[key], key, choices)
        if webhook["type"].text == MUTATING:
            key = "reinvocationPolicy"
            yield from _choice_faults(webhook[key], key, ("Never", "IfNeeded"))
        timeout = webhook["timeoutSeconds"]
        if isinstance(timeout.value, int | float) and not 1 <= timeout.value <= 30:
            yield Fault(f"`timeoutSeconds` is {timeout.text}", timeout, "set it to 1 to 30")
        yield from _call_faults(webhook)
        yield from _selector_faults(webhook["objectSelector"])
        for rule in webhook["rules"]:
            yield from _rule_faults(rule)


def _choice_faults(node: Node, key: str, choices: tuple[str, ...]) -> Iterator[Fault]:
    if node.present and node.text not in choices:
        yield Fault(f"`{key}` cannot be `{node.text}`", node, f"use one of {', '.join(choices)}")


def _call_faults(webhook: Node) -> Iterator[Fault]:
    """The fields that say how a webhook of any type is called."""
    versions, path = webhook["admissionReviewVersions"], webhook["webhookPath"]
    listed = versions.texts
    if versions.present and {"v1", "v1beta1"}.isdisjoint(listed):
        message = "`admissionReviewVersions` has neither v1 nor v1beta1"
        yield Fault(message, versions, "add v1: it is the version of the review, not of your API")
    else:
        for index, version in enumerate(versions):
            if version.text in listed[:index] or not is_dns1035_label(version.text):
                message = f"the review version `{version.text}` is repeated or is no version"
                yield Fault(message, version, "remove it")
    segments = path.text.removeprefix("/").removesuffix("/").split("/")
    if path.text and not path.text.startswith("/"):
        yield Fault("`webhookPath` does not start with `/`", path, f"write `/{path.text}`")
    elif path.text not in ("", "/") and not all(map(is_subdomain, segments)):
        advice = "use lower-case letters, digits, `-` and `.` between single slashes"
        yield Fault(f"`{path.text}` is not a valid path for a webhook", path, advice)


def _selector_faults(selector: Node) -> Iterator[Fault]:
    labels = [(key, value.key, [value]) for key, value in selector["matchLabels"].entries()]
    for term in selector["matchExpressions"]:
        labels.append((term["key"].text, term["key"], list(term["values"])))
        fitting = ("In", "NotIn") if term["values"] else ("Exists", "DoesNotExist")
        if term["operator"].text not in fitting:
            having = "with" if term["values"] else "without"
            message = f"a term {having} `values` cannot have the operator `{term['operator'].text}`"
            yield Fault(message, term["operator"], f"use {' or '.join(fitting)}")
    advice = "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end"
    for key, at, values in labels:
        if not is_qualified_name(key):
            yield Fault(f"`{key}` is not a label key", at, advice)
        for value in (value for value in values if not is_label_value(value.text)):
            yield Fault(f"`{value.text}` is not a label value", value, advice)


def _rule_faults(rule: Node) -> Iterator[Fault]:
    keys = ("operations", "apiGroups", "apiVersions", "resources")
    if lacking := [key for key in keys if not rule[key]]:
        message = f"the webhook's rule has no `{'` and no `'.join(lacking)}`"
        yield Fault(message, rule[lacking[0]], f"give each rule all of {', '.join(keys)}")
    for key in keys:
        values = rule[key].texts
        if key != "apiGroups" and "" in values:
            yield Fault(f"`{key}` has an empty item", rule[key][values.index("")], "remove it")
        elif key != "resources" and WILDCARD in values and len(values) > 1:
            yield Fault(f"`{key}` has `*` beside other items", rule[key], "keep one or the other")
    for operation in filter(None, rule["operations"]):
        yield from _choice_faults(operation, "operations", _OPERATIONS)
    yield from _choice_faults(rule["scope"], "scope", ("Cluster", "Namespaced", WILDCARD))
    if overlap := _overlapping_wildcard(rule["resources"].texts):
        message = f"`resources` has `{overlap}` beside an item that it already covers"
        yield Fault(message, rule["resources"], "keep one or the other")


def _overlapping_wildcard(resources: list[str]) -> str:
    """Except for `*/*`, the API server objects only to a wildcard that comes first."""
    if "*/*" in resources and len(resources) > 1:
        return "*/*"
    whole = [resource for resource in resources if resource and "/" not in resource]
    if WILDCARD in whole and whole[-1] != WILDCARD:
        return WILDCARD
    for index, resource in enumerate(resources):
        parent, slash, subresource = resource.partition("/")
        for wildcard in (f"{parent}/*", f"*/{subresource}"):
            if slash and wildcard in resources[:index]:
                return wildcard
    return ""


@OPERATOR.rule("webhook/conversion-invalid", Severity.ERROR)
def conversion_invalid(operator: Operator) -> Iterator[Fault | Skip]:
    """Conversion webhooks and the owned CRDs that need them name each other.

    OLM fails the install when a conversion webhook lists no CRD, one that the CSV does not own,
    or one that preserves unknown fields, or when its path or review versions are refused.
    OLM v1 also refuses a CRD that two webhooks list.

    It is a warning when a CRD converts through a Service and no webhook lists it: OLM then sets
    neither the Service nor its CA, and requests that need a conversion fail.
    """
    bundle, csv = operator.bundle, operator.csv
    if skip := unread_webhooks(csv) or unread_entries(csv, "customresourcedefinitions"):
        yield skip
        return
    owned = [entry.name for entry in csv.owned_crds]
    listed: set[str] = set()
    for webhook in conversion_webhooks(csv):
        names = webhook["conversionCRDs"]
        yield from _call_faults(webhook)
        if not names:
            advice = "name the CRDs that it converts in `conversionCRDs`, or remove the webhook"
            yield Fault("the conversion webhook lists no CRD", names, advice)
        for name in names:
            if name.text not in owned:
                message = f"the webhook converts `{name.text}`, which the CSV does not own"
                meant = closest(name.text, owned)
                yield Fault(
                    message, name, f"write {meant}" if meant else "own it, or remove it here"
                )
            elif name.text in listed:
                message = f"{name.text} is listed for conversion twice, which OLM v1 refuses"
                yield only_under_olm_v1(operator, Fault(message, name, "list it once"))
            listed.add(name.text)
    for crd in bundle.crds:
        yield from _converted_faults(crd) if crd.name in listed else _unlisted_faults(crd)


def _converted_faults(crd: Crd) -> Iterator[Fault]:
    preserves = crd.spec["preserveUnknownFields"]
    by_default = crd.is_v1beta1 and not preserves.present
    # With the strategy in its own manifest, the CRD is refused before OLM comes to it.
    if (preserves.value is True or by_default) and not crd.has_webhook:
        message = f"{crd.name} preserves unknown fields, so it cannot have a conversion webhook"
        yield Fault(message, preserves, "set `spec.preserveUnknownFields: false`")


def _unlisted_faults(crd: Crd) -> Iterator[Fault]:
    if crd.has_webhook and crd.conversion_client_config["service"]:
        yield Fault(
            f"{crd.name} converts by webhook, but no ConversionWebhook of the CSV lists it",
            crd.spec["conversion"]["strategy"],
            "add one to `spec.webhookdefinitions` with this CRD in `conversionCRDs`, "
            "or remove `spec.conversion`",
            Severity.WARNING,
        )
