"""What the three methods share between the user's table and the graph."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count, check_number
from causym.data.tables import numeric_table, varying_columns
from causym.discovery.gradient.compiled import Flags, Floats
from causym.discovery.numeric import require_more_rows, standardised, warn_of_exact_relation
from causym.graph import Graph

# Step sizes, penalties and thresholds are all in the table's units. Beyond these, they lose all meaning.
_SMALLEST_RANGE, _LARGEST_VALUE = 1e-6, 1e8


def learn_graph(table: pd.DataFrame, method: str, normalize: bool, edges: Callable[[Floats], Flags]) -> Graph:
    """The graph whose `[parent, child]` matrix `edges` finds. A constant column gets no edge."""
    table = numeric_table(table, method)
    varying = varying_columns(table)
    if varying.shape[1] < 2:
        return Graph(table.columns)
    require_more_rows(varying, method)
    warn_of_exact_relation(varying, method)
    if normalize:
        varying = standardised(varying)
    for name, column in varying.items():
        if column.abs().max() > _LARGEST_VALUE or column.max() - column.min() < _SMALLEST_RANGE:
            raise InputError(
                f"{method} depends on the scale of its columns, and {name!r} runs from {column.min():.3g} to "
                f"{column.max():.3g}: change its unit, or pass normalize=True"
            )
    try:
        found = Graph.from_matrix(varying.columns, edges(varying.to_numpy()).tolist())
    except FloatingPointError:
        raise InputError(
            f"{method} overflowed. Its largest column is {varying.abs().max().idxmax()!r}: "
            "pass normalize=True, or options nearer to the defaults"
        ) from None
    return Graph(table.columns, found.arrows, found.undirected)


def require_finite(values: Floats | float) -> None:
    """Thresholds would turn NaN into an empty graph."""
    if not np.isfinite(values).all():
        raise FloatingPointError


def require_non_negative(**options: float) -> None:
    for name, value in options.items():
        check_number(name, value, 0)


def require_positive(**options: float) -> None:
    for name, value in options.items():
        check_number(name, value, 0, above=True)


def require_counts(**options: int) -> None:
    for name, value in options.items():
        check_count(name, value, 1)
