"""`ppds evaluate`."""
