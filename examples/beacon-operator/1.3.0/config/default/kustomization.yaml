# What has not changed comes from the release that introduced it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: beacon-system
resources:
- ../crd
- ../../../1.0.0/config/rbac
- ../../../1.0.0/config/manager
- ../../../1.1.0/config/webhook
