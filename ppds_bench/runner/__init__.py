"""The fit, sample and score stages and their store: where data meets methods."""
