apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: beacon-system
resources:
- ../crd
- ../rbac
- ../manager
