"""The `generate` commands: a bundle, its base CSV, and what a cluster applies to install it."""
