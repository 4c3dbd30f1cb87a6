# yaml-language-server: $schema=olmtool/core/olmtool.schema.json
#
# Makes bundle/ from the example operator's newest release. The release's own olmtool.yaml renders
# the manifests with kustomize; this one lists them, so that `make example` needs no other program.
version: 1
package: beacon-operator

baseCsv: examples/beacon-operator/1.2.0/config/manifests/bases/beacon-operator.clusterserviceversion.yaml
input:
- examples/beacon-operator/1.2.0/config/crd/bases/monitoring.example.com_beacons.yaml
- examples/beacon-operator/1.0.0/config/rbac/leader_election_role.yaml
- examples/beacon-operator/1.0.0/config/rbac/node_reader_role.yaml
- examples/beacon-operator/1.0.0/config/rbac/role.yaml
- examples/beacon-operator/1.0.0/config/rbac/service_account.yaml
- examples/beacon-operator/1.0.0/config/manager/manager.yaml
- examples/beacon-operator/1.1.0/config/webhook/manifests.yaml
- examples/beacon-operator/1.1.0/config/webhook/service.yaml
- examples/beacon-operator/1.2.0/config/samples/monitoring_v1_beacon.yaml
- examples/beacon-operator/1.2.0/config/samples/monitoring_v1alpha1_beacon.yaml

channels: [stable]
defaultChannel: stable
openshiftVersions: v4.16

image: registry.example.com/beacon/operator:v${VERSION}
images:
  RELATED_IMAGE_AGENT: registry.example.com/beacon/agent:v${VERSION}

icon: examples/beacon-operator/icon.svg
descriptionFile: examples/beacon-operator/description.md
