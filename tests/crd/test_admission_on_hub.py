"""The API server judges the hub's examples, and resources generated from the hub's CRDs."""

import random
import time
from itertools import count

from olmtool.bundle.model import Bundle
from olmtool.core.tree import DiskTree
from olmtool.crd.admission import admit
from tests.support.agreement import Tally, as_crd
from tests.support.outside import FULL, newest_bundles
from tests.support.resources import ResourceGenerator

GENERATED_FOR_EACH_CRD = 12
BATCH = 60


def crds_with_examples():
    """Each v1 CRD that has examples, moved to a group of its own since packages share CRDs."""
    directories = newest_bundles() if FULL else random.Random(3).sample(newest_bundles(), 8)
    numbers = count()
    for directory in directories:
        bundle = Bundle(DiskTree(directory))
        examples = bundle.csv.examples.items if bundle.csv and bundle.csv.examples else ()
        for crd in bundle.crds:
            served = {crd.gvk(version) for version in crd.versions if version.served}
            if not crd.is_v1beta1 and (own := [e for e in examples if e.gvk in served]):
                group = f"hub{next(numbers)}.example.com"
                # No webhook runs here.
                spec = {**crd.spec.value, "group": group, "conversion": {"strategy": "None"}}
                metadata = {"name": f"{crd.plural}.{group}"}
                manifest = {**crd.node.value, "metadata": metadata, "spec": spec}
                yield manifest, [moved(e.resource, f"{group}/{e.gvk.version}") for e in own]


def moved(resource, api_version):
    resource = {**resource, "apiVersion": api_version}
    if isinstance(metadata := resource.get("metadata"), dict):
        resource["metadata"] = {k: v for k, v in metadata.items() if k != "namespace"}
    return resource


def test_the_server_agrees_on_examples_and_generated_resources(apiserver):
    on_examples, on_generated = Tally(), Tally()
    cases = list(crds_with_examples())
    for start in range(0, len(cases), BATCH):
        batch = [case for case in cases[start : start + BATCH] if apiserver.create_crd(case[0]).ok]
        time.sleep(5)  # Until then, the server holds each request for two seconds.
        for manifest, examples in batch:
            crd, generator = as_crd(manifest), ResourceGenerator(manifest["metadata"]["name"])
            versions = [version.name for version in crd.versions if version.served]
            generated = [
                generator.resource(crd, versions[number % len(versions)], faults=number % 3)
                for number in range(GENERATED_FOR_EACH_CRD)
            ]
            for tally, resources in ((on_examples, examples), (on_generated, generated)):
                for resource in resources:
                    admission = admit(crd, resource["apiVersion"].partition("/")[2], resource)
                    tally.add(resource, admission, apiserver.dry_run(manifest, resource))
        apiserver.delete_crds([manifest for manifest, _ in batch])

    print(f"{len(cases)} CRDs; examples: {on_examples.counts}; generated: {on_generated.counts}")
    assert on_examples.differences + on_generated.differences == []
    assert on_examples.counts["admitted"] and on_generated.counts["admitted"]
    assert on_generated.counts["refused"]
