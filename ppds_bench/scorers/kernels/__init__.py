"""Compiled loops for the fast backend."""
