"""What the methods of several kinds of data share."""
