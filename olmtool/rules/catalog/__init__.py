"""File-based catalogs: whatever opm refuses to serve, and the hub's demands on them."""
