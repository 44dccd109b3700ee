"""Built-in datasets, read into records."""
