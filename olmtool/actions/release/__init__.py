"""`release`: every step from a version number to registries and hubs. `run.py` leads."""
