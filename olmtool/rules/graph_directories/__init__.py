"""Graph rules for packages kept as bundle directories, and for catalogs by OpenShift release."""
