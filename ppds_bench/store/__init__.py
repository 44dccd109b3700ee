"""Stored work: keys, atomic commits, formats and their migrations. Nothing else reads a record."""
