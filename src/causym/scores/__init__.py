"""Measures of graphs, formulas and distributions."""
