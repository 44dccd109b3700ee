"""What synthetic records reveal about the real ones."""
