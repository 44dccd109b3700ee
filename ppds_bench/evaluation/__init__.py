"""What the scores of several kinds of data share."""
