"""The base types of methods, scorers, metrics and datasets."""
