apiVersion: monitoring.example.com/v1alpha1
kind: Beacon
metadata:
  name: homepage
spec:
  url: https://www.example.com/
  intervalSeconds: 30
  zones: [zone-a, zone-b]
