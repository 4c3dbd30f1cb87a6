"""Rules about the Deployments in a CSV."""
