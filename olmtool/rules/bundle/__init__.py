"""Rules on one bundle: its layout, its metadata files, its manifests and its CSV."""
