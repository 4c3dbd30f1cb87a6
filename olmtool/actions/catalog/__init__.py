"""The `catalog` commands that read, render and edit catalogs. `change.py` is what edits share."""
