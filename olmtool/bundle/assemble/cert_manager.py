"""Volumes that wait for a Secret from cert-manager, whose objects a bundle leaves out."""

from collections.abc import Iterator

from olmtool.bundle.assemble.deployments import Workload
from olmtool.bundle.assemble.inputs import Inputs
from olmtool.bundle.certificates import SERVING_CERTS_DIR, gets_certificate, own_mounts
from olmtool.bundle.csv import Csv, Deployment
from olmtool.core.document import Node


def check_certificate_volumes(inputs: Inputs, workloads: list[Workload], csv: Csv) -> None:
    certificates = inputs.find("cert-manager.io", "Certificate")
    issued = {certificate.node["spec"]["secretName"].text for certificate in certificates}
    issued -= {"", *(secret.name for secret in inputs.find("", "Secret"))}
    sources = {
        (workload.name, volume, secret.text): secret
        for workload in workloads
        for volume, secret in _required_secrets(workload.source)
    }
    for deployment in csv.deployments:
        serves = gets_certificate(csv, deployment)
        mounted = {mount["name"].text for mount in own_mounts(csv, deployment)}
        for name, secret in _required_secrets(deployment):
            if secret.text not in issued or name not in mounted:
                continue
            advice = f"remove the volume {name} and its mounts from the bundle's manifests"
            inputs.warn(
                f"Deployment {deployment.name} mounts the Secret {secret.text}, which "
                "cert-manager would have made; under OLM nothing does, so the pod never starts",
                f"{advice}; OLM mounts its own certificate at {SERVING_CERTS_DIR}"
                if serves
                else f"{advice}, or mark it `optional: true`",
                sources.get((deployment.name, name, secret.text)),
            )


def _required_secrets(deployment: Deployment) -> Iterator[tuple[str, Node]]:
    """Each volume's name, with the name of a Secret that it cannot do without."""
    for volume in deployment.pod_spec["volumes"]:
        projected = ((source["secret"], "name") for source in volume["projected"]["sources"])
        for secret, key in ((volume["secret"], "secretName"), *projected):
            if secret[key].text and secret["optional"].value is not True:
                yield volume["name"].text, secret[key]
