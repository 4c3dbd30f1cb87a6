"""Bundles: the model, and how one is loaded, assembled and written."""
