# OLM grants these in every namespace that the operator watches.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: beacon-manager
rules:
- apiGroups: [monitoring.example.com]
  resources: [beacons]
  verbs: [get, list, watch]
- apiGroups: [monitoring.example.com]
  resources: [beacons/status, beacons/finalizers]
  verbs: [get, patch, update]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [create, delete, get, list, patch, update, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: beacon-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: beacon-manager
subjects:
- kind: ServiceAccount
  name: beacon-controller-manager
  namespace: beacon-system
