"""Gives the image metrics their feature spaces, and the attacks their fits."""
