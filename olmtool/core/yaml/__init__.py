"""The one YAML reader and writer. Both follow the scalar rules of Kubernetes."""
