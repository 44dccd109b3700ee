"""Measurements of speed, memory and accuracy. Most write a record in results/."""
