"""What Kubernetes refuses in the fields that choose a pod's node."""

from collections.abc import Iterator

from olmtool.core.document import Node
from olmtool.core.rule import Fault
from olmtool.rules.deployment import fields

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def scheduling_faults(pod: Node) -> Iterator[Fault]:
    nodes = pod["affinity"]["nodeAffinity"]
    preferences = (item["preference"] for item in nodes[_PREFERRED])
    for term in (*nodes[_REQUIRED]["nodeSelectorTerms"], *preferences):
        for expression in term["matchExpressions"]:
            yield from fields.expression_faults(expression, (*fields.SET_OPERATORS, "Gt", "Lt"))
        for expression in term["matchFields"]:
            yield from fields.expression_faults(expression, ("In", "NotIn"))
    for pods in (pod["affinity"]["podAffinity"], pod["affinity"]["podAntiAffinity"]):
        for term in (*pods[_REQUIRED], *(item["podAffinityTerm"] for item in pods[_PREFERRED])):
            yield from fields.selector_faults(term["labelSelector"])
            yield from fields.selector_faults(term["namespaceSelector"])
    for constraint in pod["topologySpreadConstraints"]:
        yield from fields.selector_faults(constraint["labelSelector"])
    for toleration in pod["tolerations"]:
        effects = "NoSchedule", "PreferNoSchedule", "NoExecute"
        yield from fields.choice_faults(toleration["effect"], *effects)
        yield from fields.choice_faults(toleration["operator"], "Equal", "Exists", "Gt", "Lt")
        if toleration["operator"].text == "Exists" and toleration["value"].text:
            message = "a toleration with the operator Exists takes no `value`"
            yield Fault(message, toleration["value"], "remove it, or set `operator: Equal`")
