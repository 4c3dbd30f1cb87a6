"""What goes wrong between two bundles that are each fine alone."""
