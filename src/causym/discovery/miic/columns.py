"""Reading a table's columns as MIIC sees them: sorted, and either continuous or discrete."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causym.core.errors import InputError, unknown_name
from causym.data.tables import named_table

_CONTINUOUS_FROM = 5
_FEWEST_TO_BIN = 3
_MANY_LEVELS = 20
_AMPLE_ROWS_PER_LEVEL = 10
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


@dataclass(frozen=True)
class Column:
    name: str
    values: pd.Index  # distinct; increasing if the column has an order
    rank: NDArray[np.intp]  # each row's position in `values`, or -1 if it is missing
    order: NDArray[np.intp]  # the rows that have a value, by rank
    continuous: bool

    @property
    def complete(self) -> bool:
        return len(self.order) == len(self.rank)

    def restrict(self, keep: NDArray[np.bool_]) -> "Column":
        """The column on the rows of `keep`, in which it must have no missing value."""
        rank = self.rank[keep]
        present = np.bincount(rank, minlength=len(self.values)) > 0
        values = self.values[present]
        return Column(
            self.name,
            values,
            rank=(np.cumsum(present) - 1)[rank],
            order=(np.cumsum(keep) - 1)[self.order[keep[self.order]]],
            continuous=self.continuous and len(values) >= _FEWEST_TO_BIN,
        )


def read_columns(
    table: pd.DataFrame,
    discrete: Sequence[str] = (),
    continuous: Sequence[str] = (),
    only: Sequence[str] = (),
) -> list[Column]:
    """The table's columns, or `only` some, without the rows in which all of them are missing."""
    table = named_table(table)
    declared = dict.fromkeys(_known_names(table, discrete), False)
    for name in _known_names(table, continuous):
        if not declared.setdefault(name, True):
            raise InputError(f"{name!r} is declared both discrete and continuous")
    table = (table[_known_names(table, only)] if only else table).dropna(how="all")
    return [_read_column(name, table[name], declared.get(name)) for name in table.columns]


def _known_names(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    listed = [str(name) for name in names] if pd.api.types.is_list_like(names) else [str(names)]
    for name in listed:
        if name not in table.columns:
            raise unknown_name("column", name, table.columns)
    return listed


def _read_column(name: str, series: pd.Series, declared_continuous: bool | None) -> Column:
    if declared_continuous and isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype == object:
        series = _typed(series)
    kind = series.dtype.kind
    if kind == "c":
        raise InputError(f"MIIC cannot order the complex numbers of {name!r}")
    if kind == "f" and np.isinf(series.to_numpy(float, na_value=np.nan)).any():
        raise InputError(f"MIIC needs finite or missing values, but {name!r} holds an infinity")
    ordered = kind in "biufmM"
    try:
        rank, values = pd.factorize(series, sort=ordered)
    except TypeError as error:
        raise InputError(f"the values of {name!r} cannot serve as categories: {error}") from None
    if declared_continuous and not ordered and len(values):
        raise InputError(f"{name!r} is declared continuous, but holds {series.dtype} and not numbers")

    fewest = _FEWEST_TO_BIN if declared_continuous else _CONTINUOUS_FROM
    continuous = ordered and declared_continuous is not False and len(values) >= fewest
    order = np.argsort(rank)[np.count_nonzero(rank < 0) :]
    if not continuous:
        _check_levels(name, len(values), len(order))
    return Column(name, values, rank, order, continuous)


def _check_levels(name: str, levels: int, rows: int) -> None:
    """With many thin levels, the NML complexity falls short of the information that chance alone gives."""
    needed = math.ceil(levels * min(math.sqrt(levels / 2), _AMPLE_ROWS_PER_LEVEL))
    if levels < _MANY_LEVELS or rows >= needed:
        return
    if 2 * levels > rows:
        raise InputError(
            f"{name!r} looks like an identifier: it has {levels} categories in {rows} rows. "
            "Drop it, merge its categories, or give it as numbers or dates if it has an order"
        )
    raise InputError(
        f"{name!r} has {levels} categories in {rows} rows, and with fewer than {needed} rows MIIC would give "
        "it false edges. Drop it, or merge its categories"
    )


def _typed(series: pd.Series) -> pd.Series:
    """Numbers and dates stored as Python objects, in a type that shows their order."""
    content = pd.api.types.infer_dtype(series.dropna())
    if content in _NUMBERS:
        numbers = pd.to_numeric(series)
        return numbers.astype(float) if numbers.dtype == object else numbers  # integers beyond 64 bits
    if content in ("date", "datetime"):
        return pd.to_datetime(series, utc=True)
    return series.infer_objects()
