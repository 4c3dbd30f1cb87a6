---
defaultChannel: stable
description: |
  The Beacon operator checks that web addresses answer from inside your cluster.

  Create a `Beacon` with a URL. The operator runs an agent that requests it at a fixed interval,
  and records the result in the Beacon's status.
icon:
  base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+CiAgPHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxNjMyNGYiLz4KICA8cGF0aCBkPSJNMzIgMjAgNiAxMnYxNnptMCAwIDI2LTh2MTZ6IiBmaWxsPSIjZmZkMTY2Ii8+CiAgPHBhdGggZD0iTTI3IDI2aDEwbDQgMzBIMjN6IiBmaWxsPSIjZmZmIi8+CiAgPGNpcmNsZSBjeD0iMzIiIGN5PSIyMCIgcj0iNiIgZmlsbD0iI2VmNDc2ZiIvPgo8L3N2Zz4K
  mediatype: image/svg+xml
name: beacon-operator
schema: olm.package
---
entries:
- name: beacon-operator.v1.0.0
- name: beacon-operator.v1.1.0
  replaces: beacon-operator.v1.0.0
- name: beacon-operator.v1.2.0
  replaces: beacon-operator.v1.1.0
name: stable
package: beacon-operator
schema: olm.channel
---
image: registry.example.com/beacon/bundle:v1.0.0
name: beacon-operator.v1.0.0
package: beacon-operator
properties:
- type: olm.gvk
  value:
    group: monitoring.example.com
    kind: Beacon
    version: v1alpha1
- type: olm.package
  value:
    packageName: beacon-operator
    version: 1.0.0
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: |-
        [
          {
            "apiVersion": "monitoring.example.com/v1alpha1",
            "kind": "Beacon",
            "metadata": {
              "name": "homepage"
            },
            "spec": {
              "intervalSeconds": 30,
              "url": "https://www.example.com/"
            }
          }
        ]
      capabilities: Seamless Upgrades
      categories: Monitoring
      containerImage: registry.example.com/beacon/operator:v1.0.0
      createdAt: "2026-01-01T00:00:00Z"
      description: Checks that web addresses answer from inside the cluster.
      operators.operatorframework.io/builder: olmtool-v0.1.0
      operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
      repository: https://git.example.com/beacon/beacon-operator
      support: Beacon team
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: Beacon checks that a web address answers.
        displayName: Beacon
        kind: Beacon
        name: beacons.monitoring.example.com
        resources:
        - kind: Deployment
          name: beacon-agent
          version: v1
        specDescriptors:
        - description: URL is the address to request.
          displayName: URL
          path: url
        - description: IntervalSeconds is the time between two requests.
          displayName: Interval Seconds
          path: intervalSeconds
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:number
        - description: Method is the HTTP method of the request.
          displayName: Method
          path: method
        statusDescriptors:
        - description: Reachable tells whether the last request succeeded.
          displayName: Reachable
          path: reachable
        version: v1alpha1
    description: |
      The Beacon operator checks that web addresses answer from inside your cluster.

      Create a `Beacon` with a URL. The operator runs an agent that requests it at a fixed interval,
      and records the result in the Beacon's status.
    displayName: Beacon
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    keywords:
    - monitoring
    - uptime
    - http
    links:
    - name: Documentation
      url: https://example.com/beacon
    maintainers:
    - email: beacon@example.com
      name: Beacon team
    maturity: stable
    minKubeVersion: 1.29.0
    provider:
      name: Example
      url: https://example.com
relatedImages:
- image: registry.example.com/beacon/agent:v1.0.0
  name: agent
- image: registry.example.com/beacon/bundle:v1.0.0
  name: ""
- image: registry.example.com/beacon/operator:v1.0.0
  name: ""
schema: olm.bundle
---
image: registry.example.com/beacon/bundle:v1.1.0
name: beacon-operator.v1.1.0
package: beacon-operator
properties:
- type: olm.gvk
  value:
    group: monitoring.example.com
    kind: Beacon
    version: v1alpha1
- type: olm.package
  value:
    packageName: beacon-operator
    version: 1.1.0
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: |-
        [
          {
            "apiVersion": "monitoring.example.com/v1alpha1",
            "kind": "Beacon",
            "metadata": {
              "name": "homepage"
            },
            "spec": {
              "intervalSeconds": 30,
              "url": "https://www.example.com/",
              "zones": [
                "zone-a",
                "zone-b"
              ]
            }
          }
        ]
      capabilities: Seamless Upgrades
      categories: Monitoring
      containerImage: registry.example.com/beacon/operator:v1.1.0
      createdAt: "2026-01-01T00:00:00Z"
      description: Checks that web addresses answer from inside the cluster.
      operators.operatorframework.io/builder: olmtool-v0.1.0
      operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
      repository: https://git.example.com/beacon/beacon-operator
      support: Beacon team
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: Beacon checks that a web address answers.
        displayName: Beacon
        kind: Beacon
        name: beacons.monitoring.example.com
        resources:
        - kind: Deployment
          name: beacon-agent
          version: v1
        specDescriptors:
        - description: URL is the address to request.
          displayName: URL
          path: url
        - description: IntervalSeconds is the time between two requests.
          displayName: Interval Seconds
          path: intervalSeconds
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:number
        - description: Method is the HTTP method of the request.
          displayName: Method
          path: method
        - description: Zones limits the agents to these zones.
          displayName: Zones
          path: zones
        statusDescriptors:
        - description: Reachable tells whether the last request succeeded.
          displayName: Reachable
          path: reachable
        version: v1alpha1
    description: |
      The Beacon operator checks that web addresses answer from inside your cluster.

      Create a `Beacon` with a URL. The operator runs an agent that requests it at a fixed interval,
      and records the result in the Beacon's status.
    displayName: Beacon
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    keywords:
    - monitoring
    - uptime
    - http
    links:
    - name: Documentation
      url: https://example.com/beacon
    maintainers:
    - email: beacon@example.com
      name: Beacon team
    maturity: stable
    minKubeVersion: 1.29.0
    provider:
      name: Example
      url: https://example.com
relatedImages:
- image: registry.example.com/beacon/agent:v1.1.0
  name: agent
- image: registry.example.com/beacon/bundle:v1.1.0
  name: ""
- image: registry.example.com/beacon/operator:v1.1.0
  name: ""
schema: olm.bundle
---
image: registry.example.com/beacon/bundle:v1.2.0
name: beacon-operator.v1.2.0
package: beacon-operator
properties:
- type: olm.gvk
  value:
    group: monitoring.example.com
    kind: Beacon
    version: v1
- type: olm.gvk
  value:
    group: monitoring.example.com
    kind: Beacon
    version: v1alpha1
- type: olm.package
  value:
    packageName: beacon-operator
    version: 1.2.0
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: |-
        [
          {
            "apiVersion": "monitoring.example.com/v1",
            "kind": "Beacon",
            "metadata": {
              "name": "shop"
            },
            "spec": {
              "intervalSeconds": 30,
              "url": "https://shop.example.com/",
              "zones": [
                "zone-a",
                "zone-b"
              ]
            }
          },
          {
            "apiVersion": "monitoring.example.com/v1alpha1",
            "kind": "Beacon",
            "metadata": {
              "name": "homepage"
            },
            "spec": {
              "intervalSeconds": 30,
              "url": "https://www.example.com/",
              "zones": [
                "zone-a",
                "zone-b"
              ]
            }
          }
        ]
      capabilities: Seamless Upgrades
      categories: Monitoring
      containerImage: registry.example.com/beacon/operator:v1.2.0
      createdAt: "2026-01-01T00:00:00Z"
      description: Checks that web addresses answer from inside the cluster.
      operators.operatorframework.io/builder: olmtool-v0.1.0
      operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
      repository: https://git.example.com/beacon/beacon-operator
      support: Beacon team
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: Beacon checks that a web address answers.
        displayName: Beacon
        kind: Beacon
        name: beacons.monitoring.example.com
        resources:
        - kind: Deployment
          name: beacon-agent
          version: v1
        specDescriptors:
        - description: URL is the address to request.
          displayName: URL
          path: url
        - description: IntervalSeconds is the time between two requests.
          displayName: Interval Seconds
          path: intervalSeconds
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:number
        - description: Method is the HTTP method of the request.
          displayName: Method
          path: method
        - description: Zones limits the agents to these zones.
          displayName: Zones
          path: zones
        statusDescriptors:
        - description: Reachable tells whether the last request succeeded.
          displayName: Reachable
          path: reachable
        version: v1alpha1
      - description: Beacon checks that a web address answers.
        displayName: Beacon
        kind: Beacon
        name: beacons.monitoring.example.com
        resources:
        - kind: Deployment
          name: beacon-agent
          version: v1
        specDescriptors:
        - description: URL is the address to request.
          displayName: URL
          path: url
        - description: IntervalSeconds is the time between two requests.
          displayName: Interval Seconds
          path: intervalSeconds
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:number
        - description: Method is the HTTP method of the request.
          displayName: Method
          path: method
        - description: Zones limits the agents to these zones.
          displayName: Zones
          path: zones
        statusDescriptors:
        - description: Reachable tells whether the last request succeeded.
          displayName: Reachable
          path: reachable
        version: v1
    description: |
      The Beacon operator checks that web addresses answer from inside your cluster.

      Create a `Beacon` with a URL. The operator runs an agent that requests it at a fixed interval,
      and records the result in the Beacon's status.
    displayName: Beacon
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: false
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    keywords:
    - monitoring
    - uptime
    - http
    links:
    - name: Documentation
      url: https://example.com/beacon
    maintainers:
    - email: beacon@example.com
      name: Beacon team
    maturity: stable
    minKubeVersion: 1.29.0
    provider:
      name: Example
      url: https://example.com
relatedImages:
- image: registry.example.com/beacon/agent:v1.2.0
  name: agent
- image: registry.example.com/beacon/bundle:v1.2.0
  name: ""
- image: registry.example.com/beacon/operator:v1.2.0
  name: ""
schema: olm.bundle
