"""Checking and splitting tables; the catalogue of public data sets."""
