"""Attacks on one trained model, and the other measures of what its samples expose."""
