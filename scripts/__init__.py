"""Tools for the project's developers. They run from a checkout and are not installed."""
