"""Attacks on a synthetic table. docs/table-metrics.md explains them."""
