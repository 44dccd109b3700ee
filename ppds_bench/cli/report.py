"""`ppds report`."""
