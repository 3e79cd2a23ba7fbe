"""The PC algorithm of causal-learn, with its defaults."""

import numpy as np
import pandas as pd
from causallearn.utils.cit import FisherZ
from causallearn.utils.PCUtils import Meek, SkeletonDiscovery, UCSepset

from causym.core.errors import InputError
from causym.core.options import check_number
from causym.data.tables import numeric_table, varying_columns
from causym.discovery.numeric import warn_of_exact_relation
from causym.graph import Graph

# causal-learn's test raises on exactly collinear columns. This is too small to change any other test.
_RIDGE = 1e-12
_KEEP_EXISTING_COLLIDERS = 2
_TAIL = -1


def pc(table: pd.DataFrame, *, alpha: float = 0.05) -> Graph:
    """Stable PC with Fisher's z test at level `alpha`. A constant column gets no edge."""
    check_number("alpha", alpha, 0, 1, above=True, below=True)
    table = numeric_table(table, "PC")
    varying = varying_columns(table)
    if varying.shape[1] < 2:
        return Graph(table.columns)
    if len(varying) < 4:
        raise InputError(f"PC needs at least 4 rows, but the table has {len(varying)}")
    warn_of_exact_relation(varying, "PC")

    # Powers of two keep the squares from overflowing, and change no digit of a correlation.
    values = np.ldexp(varying.to_numpy(), -np.frexp(varying.abs().max().to_numpy())[1])
    test = FisherZ(values)
    test.correlation_matrix += _RIDGE * np.eye(values.shape[1])
    skeleton = SkeletonDiscovery.skeleton_discovery(
        values, alpha, test, stable=True, show_progress=False, max_k=len(values) - 4
    )
    marks = Meek.meek(UCSepset.uc_sepset(skeleton, _KEEP_EXISTING_COLLIDERS)).G.graph
    found = Graph.from_matrix(varying.columns, marks == _TAIL)
    return Graph(table.columns, found.arrows, found.undirected)
