"""The two LiNGAM algorithms of the lingam package, with their defaults."""

from typing import Any

import lingam
import pandas as pd

from causym.core.errors import InputError
from causym.data.tables import numeric_table, varying_columns
from causym.graph import Graph


def direct_lingam(table: pd.DataFrame) -> Graph:
    return _fit(lingam.DirectLiNGAM(), table)


def ica_lingam(table: pd.DataFrame, *, seed: int = 0, max_iter: int = 1000) -> Graph:
    return _fit(lingam.ICALiNGAM(random_state=seed, max_iter=max_iter), table)


def _fit(model: Any, table: pd.DataFrame) -> Graph:
    varying = varying_columns(numeric_table(table, "LiNGAM"))
    rows, columns = varying.shape
    if columns < 2:
        return Graph(table.columns)
    if rows <= columns:
        raise InputError(f"LiNGAM needs more rows than columns, but the table has {rows} and {columns}")
    effects = model.fit(varying.to_numpy()).adjacency_matrix_  # [child, parent]
    return Graph(table.columns, Graph.from_matrix(varying.columns, effects.T != 0).arrows)
