"""What a CSV says about its owned APIs, taken from Go markers or from CRD schemas."""
