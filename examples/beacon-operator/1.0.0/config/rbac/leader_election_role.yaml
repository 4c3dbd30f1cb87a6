# The replicas agree on a leader through a Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: beacon-leader-election
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: beacon-leader-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: beacon-leader-election
subjects:
- kind: ServiceAccount
  name: beacon-controller-manager
  namespace: beacon-system
