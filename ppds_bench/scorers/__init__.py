"""Classifiers that train on synthetic records and are scored on real ones."""
