"""Compiled loops for the fast backend."""

PIXEL_MEAN, PIXEL_DEVIATION = 0.1307, 0.3081
"""LeNet standardises its input by these, in its compiled form and in its plain one."""
