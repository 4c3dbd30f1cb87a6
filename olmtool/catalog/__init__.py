"""File-based catalogs, their templates, and the package directories of a hub."""
