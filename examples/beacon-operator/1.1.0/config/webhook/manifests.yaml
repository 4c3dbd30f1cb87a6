# No cert-manager: OLM issues the certificate and mounts it into the manager.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: beacon-validating-webhook
webhooks:
- name: vbeacon.monitoring.example.com
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: beacon-webhook-service
      namespace: beacon-system
      path: /validate-monitoring-example-com-v1alpha1-beacon
  failurePolicy: Fail
  matchPolicy: Equivalent # also covers the other versions of Beacon
  sideEffects: None
  rules:
  - apiGroups: [monitoring.example.com]
    apiVersions: [v1alpha1]
    operations: [CREATE, UPDATE]
    resources: [beacons]
