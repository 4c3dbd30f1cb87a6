"""What registries say about the images of a CSV. These rules run only with `--online`."""
