"""The image methods that the SoK left out, and what only they share."""
