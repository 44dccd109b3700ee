"""Writes the folder that a data holder hands out, and draws more samples from it."""
