"""Causal discovery by continuous optimisation: GOLEM, NOTEARS-MLP and GraN-DAG, without torch."""
