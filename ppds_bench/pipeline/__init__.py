"""Fit, sample and score: the only place where data meets a method."""
