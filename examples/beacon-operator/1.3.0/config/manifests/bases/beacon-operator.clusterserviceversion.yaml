apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: beacon-operator.v0.0.0
  annotations:
    capabilities: Seamless Upgrades
    categories: Monitoring
    containerImage: controller:latest
    description: Checks that web addresses answer from inside the cluster.
    repository: https://git.example.com/beacon/beacon-operator
    support: Beacon team
spec:
  version: 0.0.0
  replaces: beacon-operator.v1.2.0
  displayName: Beacon
  keywords: [monitoring, uptime, http]
  maturity: stable
  minKubeVersion: 1.29.0
  provider:
    name: Example
    url: https://example.com
  maintainers:
  - name: Beacon team
    email: beacon@example.com
  links:
  - name: Documentation
    url: https://example.com/beacon
  installModes:
  - type: OwnNamespace
    supported: true
  - type: SingleNamespace
    supported: false
  - type: MultiNamespace
    supported: false
  - type: AllNamespaces
    supported: true
  customresourcedefinitions:
    owned:
    - name: beacons.monitoring.example.com
      version: v1alpha1
      kind: Beacon
      displayName: Beacon
      description: Beacon checks that a web address answers.
      resources:
      - kind: Deployment
        name: beacon-agent
        version: v1
      specDescriptors:
      - path: url
        displayName: URL
        description: URL is the address to request.
      - path: intervalSeconds
        displayName: Interval Seconds
        description: IntervalSeconds is the time between two requests.
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - path: method
        displayName: Method
        description: Method is the HTTP method of the request.
      - path: zones
        displayName: Zones
        description: Zones limits the agents to these zones.
      statusDescriptors:
      - path: reachable
        displayName: Reachable
        description: Reachable tells whether the last request succeeded.
    - name: beacons.monitoring.example.com
      version: v1
      kind: Beacon
      displayName: Beacon
      description: Beacon checks that a web address answers.
      resources:
      - kind: Deployment
        name: beacon-agent
        version: v1
      specDescriptors:
      - path: url
        displayName: URL
        description: URL is the address to request.
      - path: intervalSeconds
        displayName: Interval Seconds
        description: IntervalSeconds is the time between two requests.
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - path: method
        displayName: Method
        description: Method is the HTTP method of the request.
      - path: zones
        displayName: Zones
        description: Zones limits the agents to these zones.
      statusDescriptors:
      - path: reachable
        displayName: Reachable
        description: Reachable tells whether the last request succeeded.
