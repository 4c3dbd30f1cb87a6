apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: beacons.monitoring.example.com
spec:
  group: monitoring.example.com
  names:
    kind: Beacon
    listKind: BeaconList
    plural: beacons
    singular: beacon
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: false
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: Beacon checks that a web address answers.
        type: object
        required: [spec]
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            required: [url]
            properties:
              url:
                description: URL is the address to request.
                type: string
                pattern: ^https?://
              intervalSeconds:
                description: IntervalSeconds is the time between two requests.
                type: integer
                format: int32
                default: 60
                minimum: 30
              method:
                description: Method is the HTTP method of the request.
                type: string
                default: GET
                enum: [GET, HEAD, OPTIONS]
              zones:
                description: Zones limits the agents to these zones.
                type: array
                items:
                  type: string
          status:
            type: object
            properties:
              reachable:
                description: Reachable tells whether the last request succeeded.
                type: boolean
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: Beacon checks that a web address answers.
        type: object
        required: [spec]
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            required: [url]
            properties:
              url:
                description: URL is the address to request.
                type: string
                pattern: ^https?://
              intervalSeconds:
                description: IntervalSeconds is the time between two requests.
                type: integer
                format: int32
                default: 60
                minimum: 30
              method:
                description: Method is the HTTP method of the request.
                type: string
                default: GET
                enum: [GET, HEAD, OPTIONS]
              zones:
                description: Zones limits the agents to these zones.
                type: array
                items:
                  type: string
          status:
            type: object
            properties:
              reachable:
                description: Reachable tells whether the last request succeeded.
                type: boolean
