"""The synthesizers, one to a file, and the networks they share."""
