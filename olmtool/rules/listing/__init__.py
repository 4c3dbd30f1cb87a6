"""What the hubs ask of an operator that they list."""
