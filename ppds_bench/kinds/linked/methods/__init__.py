"""The methods for linked tables."""
