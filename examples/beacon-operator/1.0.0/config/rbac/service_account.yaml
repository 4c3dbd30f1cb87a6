apiVersion: v1
kind: ServiceAccount
metadata:
  name: beacon-controller-manager
