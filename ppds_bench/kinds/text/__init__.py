"""Short texts, with or without labels, in one column of a table."""
