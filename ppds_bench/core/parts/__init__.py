"""What the registry's scorers, metrics and datasets are."""
