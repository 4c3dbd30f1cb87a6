apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/beacon-operator.clusterserviceversion.yaml
- ../default
- ../samples
