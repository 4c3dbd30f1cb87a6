"""Building, pushing and pulling the images of bundles and catalogs."""
