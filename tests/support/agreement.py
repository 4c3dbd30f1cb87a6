"""Comparing `admit` with the real API server."""

import copy
import json
from collections import Counter

from olmtool.core.document import SourceFile
from olmtool.crd.model import Crd

_SET_BY_THE_SERVER = ("uid", "creationTimestamp", "generation", "managedFields", "namespace")
_SET_BY_THE_SERVER += ("resourceVersion", "selfLink")


def as_crd(manifest):
    return Crd.decode(SourceFile("crd.json", json.dumps(manifest).encode()).root)


def crd_with(name, spec_schema, /, **version_fields):
    """A CRD of the kind Thing, in a group of its own, whose `spec` has this schema."""
    schema = {"type": "object", "properties": {"spec": spec_schema}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"things.{name}.example.com"},
        "spec": {
            "group": f"{name}.example.com",
            "names": {"kind": "Thing", "plural": "things"},
            "scope": "Namespaced",
            "versions": [{**version, **version_fields}],
        },
    }


def thing(crd, version="v1", **fields):
    header = {"apiVersion": f"{crd['spec']['group']}/{version}", "kind": "Thing"}
    return {**header, "metadata": {"name": "sample"}, **fields}


class Tally:
    """`counts` shows that both verdicts occurred; `differences` should stay empty."""

    def __init__(self):
        self.counts = Counter()
        self.differences = []

    def add(self, resource, admission, reply):
        if reply.ok != admission.admitted:
            excused = admission.undecided and _only_rules_refuse(reply)
            outcome = "undecided" if excused else "different"
        elif reply.ok and _comparable(reply.body) != _comparable(admission.object):
            outcome = "different"
        else:
            outcome = "admitted" if reply.ok else "refused"
        self.counts[outcome] += 1
        if outcome == "different":
            theirs = reply.message or _comparable(reply.body)
            ours = [*map(str, admission.violations)] or _comparable(admission.object)
            self.differences.append({"sent": resource, "server": theirs, "admit": ours})


def _only_rules_refuse(reply):
    """The server starts what it says of a keyword with the field and "in body"."""
    return reply.status == 422 and " in body " not in reply.message


def _comparable(resource):
    resource = copy.copy(resource)
    metadata = resource["metadata"]
    ignored = (*_SET_BY_THE_SERVER, *(["name"] if "generateName" in metadata else []))
    resource["metadata"] = {key: value for key, value in metadata.items() if key not in ignored}
    return resource
