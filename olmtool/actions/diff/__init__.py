"""`diff`: what changes between two bundles or two CRD files."""
