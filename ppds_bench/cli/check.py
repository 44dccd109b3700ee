"""`ppds check`."""
