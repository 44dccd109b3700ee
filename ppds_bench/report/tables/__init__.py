"""A report's tables, apart from the format that they are written in."""
