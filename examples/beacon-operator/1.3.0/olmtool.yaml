version: 1
kustomize: config/manifests
channels: [stable]
defaultChannel: stable
openshiftVersions: v4.16
image: registry.example.com/beacon/operator:v${VERSION}
images:
  RELATED_IMAGE_AGENT: registry.example.com/beacon/agent:v${VERSION}
icon: ../icon.svg
descriptionFile: ../description.md
