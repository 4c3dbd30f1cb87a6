"""Submitting a bundle to an operator hub: its files, git and GitHub."""
