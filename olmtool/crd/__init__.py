"""CustomResourceDefinitions, read the way the API server reads them."""
