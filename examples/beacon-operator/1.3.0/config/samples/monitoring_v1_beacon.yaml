apiVersion: monitoring.example.com/v1
kind: Beacon
metadata:
  name: shop
spec:
  url: https://shop.example.com/
  intervalSeconds: 30
  zones: [zone-a, zone-b]
