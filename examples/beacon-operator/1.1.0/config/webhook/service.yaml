apiVersion: v1
kind: Service
metadata:
  name: beacon-webhook-service
spec:
  selector:
    app.kubernetes.io/name: beacon-operator
  ports:
  - port: 443
    targetPort: 9443
