"""Hops between two drafts of the clean bundle, for the rules on CRD changes."""

import copy

from olmtool.core.findings import Hop
from olmtool.core.platform import Platform
from olmtool.rules.engine import in_order, run_rules
from olmtool.rules.selection import Selection
from olmtool.rules.subjects import CRD_HOP
from olmtool.upgrade.transition import Transition
from tests.support.bundles import CRD_NAME, Draft


def transition(old, new, platform=None, **known):
    hop = Hop(old.name, new.name, ("stable",), ("v0",))
    return Transition(old, new, hop, platform or Platform(), **known)


def drafted(change, **known):
    """`change` edits the old and the new draft."""
    old, new = Draft("1.1.0"), Draft("1.2.0")
    change(old, new)
    return transition(old.load(), new.load(), **known)


def crd_outcomes(hop):
    """What the rules say as it is reported, without OLM v1's preflight."""
    ids = {rule.id for rule in CRD_HOP.rules if ".crd_changes." in rule.check.__module__}
    findings, skipped = in_order(run_rules(CRD_HOP, hop, Selection(hop.platform, ids)))
    return [*findings, *skipped]


def run_on_hop(change, directory=None):
    return crd_outcomes(drafted(change))


def add_version(draft, name, *, served=True, storage=False, without=(), required=(), **fields):
    """A copy of the first version. Returns it."""
    versions = draft.crd["spec"]["versions"]
    added = {**copy.deepcopy(versions[0]), "name": name, "served": served, "storage": storage}
    spec = added["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["properties"] = {k: v for k, v in spec["properties"].items() if k not in without} | fields
    if required:
        spec["required"] = list(required)
    for version in versions if storage else ():
        version["storage"] = False
    versions.append(added)
    return added


def convert_in_crd(draft):
    client = {"service": {"name": "kettle", "namespace": "tea"}}
    webhook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
    draft.crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}


def convert_in_csv(draft):
    draft.add_webhook(type="ConversionWebhook", conversionCRDs=[CRD_NAME])


def as_v1beta1(draft, schema=True):
    draft.crd["apiVersion"] = "apiextensions.k8s.io/v1beta1"
    spec = draft.crd["spec"]
    del spec["versions"], spec["scope"]
    spec.update(version="v1", subresources={"status": {}})
    if schema:
        spec["validation"] = {"openAPIV3Schema": draft.schema}
