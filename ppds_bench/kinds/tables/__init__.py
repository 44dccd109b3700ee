"""Tables: their readers, facts, writers, methods, scorers, metrics and attacks."""
