"""Readers of users' image files. They return pixels as they were saved, and never rescale them."""
