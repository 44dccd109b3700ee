"""What may be known of a table without spending any budget."""
