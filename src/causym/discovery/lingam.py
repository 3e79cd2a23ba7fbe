"""The two LiNGAM algorithms of the lingam package, with their defaults."""

from typing import Any

import lingam
import pandas as pd

from causym.core.options import check_count
from causym.data.tables import numeric_table, varying_columns
from causym.discovery.numeric import require_more_rows, standardised, warn_of_exact_relation
from causym.graph import Graph

# Outside these ranges of a column, rounding and absolute tolerances decide the arrows.
_SMALLEST_RANGE, _LARGEST_RANGE = 1e-6, 1e6


def direct_lingam(table: pd.DataFrame) -> Graph:
    return _fit(lingam.DirectLiNGAM(), table)


def ica_lingam(table: pd.DataFrame, *, seed: int = 0, max_iter: int = 1000) -> Graph:
    check_count("max_iter", max_iter, 1)
    return _fit(lingam.ICALiNGAM(random_state=seed, max_iter=max_iter), table)


def _fit(model: Any, table: pd.DataFrame) -> Graph:
    table = numeric_table(table, "LiNGAM")
    varying = varying_columns(table)
    if varying.shape[1] < 2:
        return Graph(table.columns)
    require_more_rows(varying, "LiNGAM")
    warn_of_exact_relation(varying, "LiNGAM")
    if not (varying.max() - varying.min()).between(_SMALLEST_RANGE, _LARGEST_RANGE).all():
        varying = standardised(varying)
    effects = model.fit(varying.to_numpy()).adjacency_matrix_  # [child, parent]
    return Graph(table.columns, Graph.from_matrix(varying.columns, effects.T != 0).arrows)
