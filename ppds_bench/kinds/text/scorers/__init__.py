"""The scorers that read words, and not embeddings."""
