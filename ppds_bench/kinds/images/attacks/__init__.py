"""What synthetic images reveal about the real ones."""
