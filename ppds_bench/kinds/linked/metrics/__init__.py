"""The metrics, attacks and pictures of linked tables."""
