"""What a hop does to CRDs, and to the resources that users already have."""
