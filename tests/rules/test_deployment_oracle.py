"""A real API server judges the examples of `deployment/invalid`."""

import pytest

from tests.rules.examples.deployments import ACCEPTED, REFUSED
from tests.support.bundles import Draft


def create(apiserver, example):
    draft = Draft()
    example.change(draft)
    entry = draft.deployment
    metadata = {"name": entry["name"], "labels": entry.get("label")}
    body = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}
    path = "/apis/apps/v1/namespaces/default/deployments?dryRun=All"
    return apiserver.request("POST", path, {**body, "spec": entry["spec"]})


@pytest.mark.parametrize("example", REFUSED, ids=lambda example: example.says)
def test_the_server_refuses_what_the_rule_reports(apiserver, example):
    reply = create(apiserver, example)

    assert reply.status == 422, reply.message


@pytest.mark.parametrize("example", ACCEPTED)
def test_the_server_accepts_the_near_misses(apiserver, example):
    reply = create(apiserver, example)

    assert reply.ok, reply.message
