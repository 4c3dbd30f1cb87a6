"""Container images: building, storing and unpacking them, and talking to registries."""
