"""`ppds audit`."""
