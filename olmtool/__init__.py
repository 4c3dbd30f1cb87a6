"""Generate, check and release Kubernetes operator bundles and catalogs for OLM."""

__version__ = "0.1.0"
