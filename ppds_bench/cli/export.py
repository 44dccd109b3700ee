"""`ppds export` and `ppds sample`."""
