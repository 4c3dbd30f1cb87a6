# An invented operator in plain YAML, for docs/getting-started.md. Its image does not exist.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: greeter-operator
spec:
  selector:
    matchLabels: {app: greeter}
  template:
    metadata:
      labels: {app: greeter}
    spec:
      serviceAccountName: greeter
      containers:
      - name: operator
        image: registry.example.com/greeter/operator:latest
        resources:
          requests: {cpu: 10m, memory: 64Mi}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: greeter
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: greeter
rules:
- apiGroups: [example.com]
  resources: [greetings]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: greeter
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: greeter}
subjects:
- {kind: ServiceAccount, name: greeter}
