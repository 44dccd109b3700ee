"""Image datasets and users' image files → records, and records → image files."""
