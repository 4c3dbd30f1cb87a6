"""The roles of the input: which one a binding means, and what it grants."""

from olmtool.bundle.assemble.inputs import Inputs, Manifest
from olmtool.bundle.assemble.values import Json, mapping_at, mappings_in
from olmtool.bundle.grants import RBAC_GROUP
from olmtool.core.document import Node


class Roles:
    def __init__(self, inputs: Inputs) -> None:
        self.all = inputs.find(RBAC_GROUP, "Role", "ClusterRole")

    def bound_by(self, binding: Manifest) -> Manifest | None:
        reference = mapping_at(binding.node, "roleRef")
        if reference["apiGroup"].text not in ("", RBAC_GROUP):
            return None
        wanted = reference["kind"].text, reference["name"].literal
        named = [role for role in self.all if (role.kind, role.name) == wanted]
        # Namespaces are often placeholders, so they only decide between roles of one name.
        near = [role for role in named if role.namespace == binding.namespace]
        return next(iter(near or named), None)

    def rivals(self, role: Manifest) -> list[Manifest]:
        """The other roles that a cluster would take for the same object."""
        return [
            other
            for other in self.all
            if other is not role
            and (other.kind, other.name) == (role.kind, role.name)
            and (role.kind == "ClusterRole" or other.namespace == role.namespace)
        ]

    def members(self, role: Manifest) -> list[Manifest]:
        """The ClusterRoles that an aggregated one collects, directly or through others."""
        found = [role]
        for collector in found:
            selectors = mappings_in(
                mapping_at(collector.node, "aggregationRule")["clusterRoleSelectors"]
            )
            found.extend(
                other
                for other in self.all
                if other.kind == "ClusterRole"
                and other not in found
                and any(_selects(selector, other.metadata["labels"]) for selector in selectors)
            )
        return found[1:]

    def rules(self, role: Manifest) -> list[Json]:
        rules = [rule.mapping for rule in mappings_in(role.node["rules"])]
        for member in self.members(role):
            rules.extend(
                r.mapping for r in mappings_in(member.node["rules"]) if r.value not in rules
            )
        return rules


def feeds_cluster_roles(role: Manifest) -> bool:
    """Whether its labels add it to a role outside the input, such as `view` or `admin`."""
    labels = role.metadata["labels"].mapping
    return role.kind == "ClusterRole" and any("aggregate-to-" in key for key in labels)


def _selects(selector: Node, labels: Node) -> bool:
    return all(
        key in labels and labels[key].text == value.text
        for key, value in selector["matchLabels"].entries()
    ) and all(_holds(term, labels) for term in mappings_in(selector["matchExpressions"]))


def _holds(term: Node, labels: Node) -> bool:
    key, operator = term["key"].text, term["operator"]
    listed = key in labels and labels[key].text in term["values"].texts
    outcomes = {
        "In": listed,
        "NotIn": not listed,
        "Exists": key in labels,
        "DoesNotExist": key not in labels,
    }
    if operator.text not in outcomes:
        raise operator.error(
            f"`{operator.text}` is not a selector's operator", f"use one of {', '.join(outcomes)}"
        )
    return outcomes[operator.text]
