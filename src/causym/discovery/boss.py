"""The best order score search (BOSS) of causal-learn, with its defaults."""

import random

import pandas as pd
from causallearn.search.PermutationBased import BOSS

from causym.core.errors import InputError
from causym.core.options import check_number
from causym.data.tables import numeric_table, varying_columns
from causym.discovery.numeric import exact_relation, require_more_rows, standardised
from causym.graph import Graph

_TAIL = -1


def boss(table: pd.DataFrame, *, seed: int = 0, lambda_value: float = 2.0) -> Graph:
    """The equivalence class with the best linear Gaussian BIC found. A constant column gets no edge.

    Each parent costs `lambda_value * log(rows)` in log likelihood.
    """
    check_number("lambda_value", lambda_value, 0, above=True)
    table = numeric_table(table, "BOSS")
    varying = varying_columns(table)
    if varying.shape[1] < 2:
        return Graph(table.columns)
    require_more_rows(varying, "BOSS")
    if relation := exact_relation(varying):
        raise InputError(f"BOSS needs noise in every column, but {relation}: drop one of them")
    values = standardised(varying).to_numpy()  # which changes no difference between scores
    state = random.getstate()  # causal-learn shuffles with the global generator
    random.seed(int(seed))
    try:
        marks = BOSS.boss(values, parameters={"lambda_value": lambda_value}, verbose=False).graph
    finally:
        random.setstate(state)
    found = Graph.from_matrix(varying.columns, marks == _TAIL)
    return Graph(table.columns, found.arrows, found.undirected)
