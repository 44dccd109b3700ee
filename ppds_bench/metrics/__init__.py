"""Fidelity and utility: how alike, and how useful, synthetic records are."""
