apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- monitoring_v1_beacon.yaml
- monitoring_v1alpha1_beacon.yaml
