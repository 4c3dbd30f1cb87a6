"""What a hub checks in a pull request, beyond the bundle: its names, folders and settings."""
