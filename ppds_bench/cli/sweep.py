"""`ppds sweep`."""
