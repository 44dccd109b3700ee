"""The base types of kinds of data, methods, scorers, metrics and datasets."""
