import pytest

from olmtool.core.errors import InputError
from tests.support.assembling import Built, container, crd, deployment, manifest, service, webhook

OLM_PATH = "/tmp/k8s-webhook-server/serving-certs"


def converted(kind, **reference):
    client = {"service": {"name": "hooks", "path": "/convert", **reference}}
    hook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
    return crd(kind, conversion={"strategy": "Webhook", "webhook": hook})


def test_the_service_leads_to_the_deployment_and_port():
    built = Built(deployment(), deployment("server"), service(app="server"), webhook())
    (hook,) = built.spec["webhookdefinitions"]
    assert (hook["deploymentName"], hook["targetPort"]) == ("server", 443)


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([webhook()], "not in the input"),
        ([webhook(), service(app="other")], "selects the pods of no Deployment"),
        ([webhook(clientConfig={"url": "https://example.com"})], "cannot call a URL"),
    ],
)
def test_a_deployment_is_never_guessed(objects, message):
    with pytest.raises(InputError, match=message):
        Built(deployment(), *objects)


def test_a_lost_selector_is_reported():
    hook = webhook(namespaceSelector={"matchLabels": {"a": "b"}})
    assert "`namespaceSelector`" in Built(deployment(), service(), hook).warnings


def test_crds_with_one_endpoint_share_a_conversion_webhook():
    objects = deployment(), service(), converted("Widget", port=443), converted("Gear")
    (hook,) = Built(*objects).spec["webhookdefinitions"]
    assert hook["conversionCRDs"] == ["gears.acme.io", "widgets.acme.io"]
    assert hook["generateName"] == "cgearswidgets.kb.io"
    with pytest.raises(InputError, match="AllNamespaces"):
        Built(*objects, install_modes=["OwnNamespace"])


@pytest.mark.parametrize(
    ("volume", "path", "warns"),
    [("cert", "/certs", True), ("cert", OLM_PATH, False), ("webhook-cert", "/certs", False)],
)
def test_a_certificate_volume_that_olm_does_not_replace_is_reported(volume, path, warns):
    server = deployment(
        containers=[container(volumeMounts=[{"name": volume, "mountPath": path}])],
        volumes=[{"name": volume, "secret": {"secretName": "tls"}}],
    )
    certificate = manifest("cert-manager.io/v1", "Certificate", "c", spec={"secretName": "tls"})
    assert ("never starts" in Built(server, service(), webhook(), certificate).warnings) is warns
