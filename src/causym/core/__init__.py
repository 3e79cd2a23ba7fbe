"""Errors, seeds, atomic writes and the registry of methods."""
