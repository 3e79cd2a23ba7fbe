"""Deterministic symbolic regression."""

from causym.regression.symbolic.estimator import SymbolicRegressor, table_s3, warm_up

__all__ = ["SymbolicRegressor", "table_s3", "warm_up"]
