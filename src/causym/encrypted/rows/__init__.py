"""Rows mode: the paper's protocol, on encrypted rows and encrypted constants."""
