"""The SoK's tuning and selection protocol, over many methods, datasets and budgets."""
