"""What the API server demands of a CRD before it creates one."""
