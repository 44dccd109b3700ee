"""Models that learn a table's target from its other columns."""
