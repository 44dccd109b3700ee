"""The metrics and attacks of speech."""
