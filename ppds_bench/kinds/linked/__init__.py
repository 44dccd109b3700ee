"""Linked tables: people with their visits, series and traces."""
