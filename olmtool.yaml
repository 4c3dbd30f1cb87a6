# yaml-language-server: $schema=olmtool/core/olmtool.schema.json
#
# Makes bundle/ from the example operator's newest release. The release's own olmtool.yaml renders
# the manifests with kustomize; this one lists them, so that `make example` needs no other program.
version: 1
package: beacon-operator

baseCsv: examples/beacon-operator/1.2.0/config/manifests/bases/beacon-operator.clusterserviceversion.yaml
input:
- examples/beacon-operator/1.2.0/config/crd
- examples/beacon-operator/1.0.0/config/rbac
- examples/beacon-operator/1.0.0/config/manager
- examples/beacon-operator/1.1.0/config/webhook
- examples/beacon-operator/1.2.0/config/samples

channels: [stable]
defaultChannel: stable
openshiftVersions: v4.16

image: registry.example.com/beacon/operator:v${VERSION}
images:
  RELATED_IMAGE_AGENT: registry.example.com/beacon/agent:v${VERSION}

icon: examples/beacon-operator/icon.svg
descriptionFile: examples/beacon-operator/description.md
