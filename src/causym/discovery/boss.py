"""The best order score search (BOSS) of causal-learn, with its defaults."""

import random

import numpy as np
import pandas as pd
from causallearn.search.PermutationBased import BOSS

from causym.core.errors import InputError
from causym.data.tables import numeric_table, varying_columns
from causym.graph import Graph

# Below this share of a column's spread, causal-learn's residual variances are rounding errors.
_LEAST_RESIDUAL = 1e-6
_TAIL = -1


def boss(table: pd.DataFrame, *, seed: int = 0, lambda_value: float = 2.0) -> Graph:
    """The equivalence class with the best linear Gaussian BIC found. A constant column gets no edge.

    Each parent costs `lambda_value * log(rows)` in log likelihood.
    """
    if not (isinstance(lambda_value, int | float) and 0 < lambda_value < np.inf):
        raise InputError(f"lambda_value must be a number above 0, not {lambda_value!r}")
    varying = varying_columns(numeric_table(table, "BOSS"))
    if varying.shape[1] < 2:
        return Graph(table.columns)
    values = _independent_unit_columns(varying)
    state = random.getstate()  # causal-learn shuffles with the global generator
    random.seed(int(seed))
    try:
        marks = BOSS.boss(values, parameters={"lambda_value": lambda_value}, verbose=False).graph
    finally:
        random.setstate(state)
    found = Graph.from_matrix(varying.columns, marks == _TAIL)
    return Graph(table.columns, found.arrows, found.undirected)


def _independent_unit_columns(table: pd.DataFrame) -> np.ndarray:
    """Centred columns of length one. Scaling them changes no difference between scores."""
    rows, columns = table.shape
    if rows <= columns:
        raise InputError(f"BOSS needs more rows than columns, but the table has {rows} and {columns}")
    values = (table / table.abs().max()).to_numpy()
    values = values - values.mean(axis=0)
    values /= np.linalg.norm(values, axis=0)
    dependent = np.abs(np.diag(np.linalg.qr(values, mode="r"))) < _LEAST_RESIDUAL
    if dependent.any():
        raise InputError(
            f"BOSS needs noise in every column, but {table.columns[dependent][0]!r} is a linear function of "
            "the columns before it"
        )
    return values
