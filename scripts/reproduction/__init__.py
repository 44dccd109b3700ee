"""The committed runs in results/store: making them, checking them, and shipping their winners."""
