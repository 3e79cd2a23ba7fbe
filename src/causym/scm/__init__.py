"""Structural causal models: graph, equations and noise."""
