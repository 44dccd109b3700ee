"""The metrics and attacks for text."""
