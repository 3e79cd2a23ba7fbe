"""Distributions of roots and of residuals."""
