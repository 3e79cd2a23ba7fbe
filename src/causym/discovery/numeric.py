"""What the methods that take only numbers check before they run."""

import logging

import numpy as np
import pandas as pd

from causym.core.errors import InputError

# Below this share of a column's spread, a residual variance is mostly rounding error.
_LEAST_RESIDUAL = 1e-6

_log = logging.getLogger(__name__)


def standardised(table: pd.DataFrame) -> pd.DataFrame:
    """Varying columns with a mean of 0 and a standard deviation of 1."""
    table = table / table.abs().max()  # or the squares could overflow
    return (table - table.mean()) / table.std()


def require_more_rows(table: pd.DataFrame, method: str) -> None:
    rows, columns = table.shape
    if rows <= columns:
        raise InputError(f"{method} needs more rows than columns, but the table has {rows} and {columns}")


def exact_relation(table: pd.DataFrame) -> str:
    """In words, the first of the varying columns that is a linear function of earlier ones, if any is."""
    # With as many columns as rows, the last is such a function whatever it holds.
    table = table.iloc[:, : len(table) - 1]
    unit_columns = standardised(table).to_numpy() / np.sqrt(len(table) - 1)
    factor = np.asarray(np.linalg.qr(unit_columns, mode="r"))
    dependent = np.flatnonzero(np.abs(np.diag(factor)) < _LEAST_RESIDUAL)
    if not len(dependent):
        return ""
    first = dependent[0]
    weights = np.linalg.solve(factor[:first, :first], factor[:first, first])
    inputs = table.columns[:first][np.abs(weights) > 1e-3 * np.abs(weights).max()]
    return f"{table.columns[first]!r} is a linear function of {', '.join(map(repr, inputs))}"


def warn_of_exact_relation(table: pd.DataFrame, method: str) -> None:
    """Not an error, because benchmarks run these methods on noise-free equations to show how they fail."""
    if relation := exact_relation(table):
        _log.warning(
            "%s assumes noise in every column, but %s: their edges may be missing or false. "
            "Drop one of them, or use the method 'equations'",
            method,
            relation,
        )
