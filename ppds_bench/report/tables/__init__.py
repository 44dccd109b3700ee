"""A report's tables, independent of the output format."""
