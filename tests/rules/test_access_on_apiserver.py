"""A real API server judges the objects that OLM would create for the RBAC and webhook examples."""

import pytest

from olmtool.bundle import resource_scopes
from tests.rules.examples import rbac, webhooks
from tests.support.bundles import Draft

NAMESPACE = "namespaces/default"
COPIED_FIELDS = (
    "rules",
    "failurePolicy",
    "matchPolicy",
    "objectSelector",
    "sideEffects",
    "timeoutSeconds",
    "admissionReviewVersions",
    "reinvocationPolicy",
)
# OLM refuses or mishandles these, and the API server has no objection.
OLMS_OWN = ("two webhooks", "matchLabels")


def rbac_objects(draft):
    for section, kind in (("permissions", "Role"), ("clusterPermissions", "ClusterRole")):
        for item in draft.install[section]:
            yield {"kind": kind, "metadata": {"name": "extra"}, "rules": item["rules"]}
    yield from (data for data in draft.files.values() if "Role" in data.get("kind", ""))


def rbac_requests(draft):
    for body in rbac_objects(draft):
        place = "" if body["kind"].startswith("Cluster") else f"{NAMESPACE}/"
        yield f"/apis/{rbac.RBAC}/v1/{place}{body['kind'].lower()}s", body


def webhook_requests(draft):
    service, ports = f"{draft.deployment['name']}-service", []
    for hook in draft.spec.get("webhookdefinitions", []):
        number = hook["containerPort"] or 443
        port = {"name": str(number), "port": number, "targetPort": hook["targetPort"] or number}
        ports += [] if port in ports else [port]
        if hook["type"] == "ConversionWebhook":
            continue
        name = hook["generateName"] or ""
        called = {"name": service, "namespace": "default", "path": hook["webhookPath"]}
        copied = {key: hook[key] for key in COPIED_FIELDS if key in hook}
        labels = {"olm.webhook-description-generate-name": name}
        plural = hook["type"].replace("AdmissionWebhook", "webhookconfigurations").lower()
        body = {
            "metadata": {"generateName": f"{name}-", "labels": labels},
            "webhooks": [{"name": name, "clientConfig": {"service": called}, **copied}],
        }
        yield f"/apis/{webhooks.ADMISSION}/v1/{plural}", body
    if ports:
        body = {"metadata": {"name": service}, "spec": {"ports": ports}}
        yield f"/api/v1/{NAMESPACE}/services", body


def judged():
    by_server = {
        rbac.RULE,
        rbac.BINDING,
        webhooks.FIELD,
        webhooks.NAME,
        webhooks.PORT,
        webhooks.SERVICE,
    }
    for example in (*rbac.EXAMPLES, *webhooks.EXAMPLES):
        is_about_olm_v1 = example.says == "OLM v1" or example.run is webhooks.ON_OLM_V1
        if example.rule in by_server and example.says not in OLMS_OWN and not is_about_olm_v1:
            yield pytest.param(example, id=f"{example.rule} {example.verdict} {example.says}")


@pytest.mark.parametrize("example", list(judged()))
def test_the_server_refuses_what_a_rule_refuses_and_no_more(apiserver, example):
    draft = Draft()
    example.change(draft)

    requests = (*rbac_requests(draft), *webhook_requests(draft))
    replies = [apiserver.request("POST", f"{path}?dryRun=All", body) for path, body in requests]

    refusals = [reply for reply in replies if not reply.ok]
    assert all(reply.status in (400, 422) for reply in refusals), refusals
    assert bool(refusals) == (example.verdict == "fails"), refusals


@pytest.mark.parametrize(
    ("table", "namespaced"),
    [(resource_scopes.NAMESPACED, True), (resource_scopes.CLUSTER_SCOPED, False)],
)
def test_the_server_gives_each_known_resource_the_same_scope(apiserver, table, namespaced):
    for group, resources in table.items():
        served = apiserver.request("GET", f"/apis/{group}/v1" if group else "/api/v1").body

        assert resources <= {
            r["name"] for r in served["resources"] if r["namespaced"] == namespaced
        }
