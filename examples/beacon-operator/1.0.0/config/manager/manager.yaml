apiVersion: apps/v1
kind: Deployment
metadata:
  name: beacon-controller-manager
  labels:
    app.kubernetes.io/name: beacon-operator
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: beacon-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: beacon-operator
    spec:
      serviceAccountName: beacon-controller-manager
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: controller:latest # olmtool.yaml sets both images for the release
        args:
        - --leader-elect
        - --health-probe-bind-address=:8081
        env:
        - name: RELATED_IMAGE_AGENT
          value: agent:latest
        - name: WATCH_NAMESPACE # in the bundle, the OperatorGroup's target namespaces
          value: ""
        livenessProbe:
          httpGet:
            path: /healthz
            port: 8081
        readinessProbe:
          httpGet:
            path: /readyz
            port: 8081
        resources:
          requests:
            cpu: 10m
            memory: 64Mi
          limits:
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
