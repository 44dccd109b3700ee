"""Tables: files → records, and records → files."""
