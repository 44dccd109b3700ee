"""Classifiers of feature matrices, trained on synthetic records and tested on real ones."""
