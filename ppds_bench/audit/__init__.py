"""Membership games on made-up records, which give a lower bound on a method's ε."""
