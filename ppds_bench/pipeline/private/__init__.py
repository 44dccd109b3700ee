"""What a fit on private data needs first: its facts learnt under noise, and its cost admitted."""

ATTACKED = "it was fitted to a shuffled part of the records, to test attacks on"
"""Why the fit that the privacy metrics attack has no guarantee for the whole dataset."""
