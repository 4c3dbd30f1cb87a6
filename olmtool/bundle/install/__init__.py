"""The objects that a cluster applies to install a bundle's package, under each OLM."""
