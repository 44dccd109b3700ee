"""Declared regressions: their terms, estimates and intervals, and samples that keep them."""
