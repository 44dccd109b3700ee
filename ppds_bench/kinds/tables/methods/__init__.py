"""The methods for tables, and what they share."""
