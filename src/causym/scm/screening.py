"""Deciding what each column of a user's table is, and which to set aside."""

import logging
import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causym.core.errors import InputError, unknown_name
from causym.data.measurements import is_numeric, why_not_modelled
from causym.data.spellings import warn_of_spellings
from causym.data.tables import named_table
from causym.scm.columns import LEVEL_DTYPES, NUMBER_DTYPES, ORDERED, Column, as_level

MIN_ROWS = 5
_PILE_SHARE, _PILE_ROWS = 0.02, 5
_LARGEST = 1e60

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Screened:
    """The usable columns, their values as floats, and why each other column is not among them."""

    types: dict[str, Column]
    values: pd.DataFrame
    set_aside: dict[str, str]

    @property
    def varying(self) -> list[str]:
        return list(self.values.columns[self.values.max() > self.values.min()])

    def complete(self, names: Collection[str], purpose: str) -> pd.DataFrame:
        """The rows in which none of these columns is missing."""
        rows = self.values[list(names)].dropna()
        if len(rows) < MIN_ROWS:
            gaps = self.values[list(names)].isna().sum()
            raise InputError(
                f"{purpose} needs at least {MIN_ROWS} complete rows, and there are {len(rows)}"
                + f"; {gaps.idxmax()!r} lacks {gaps.max()} values" * bool(gaps.any())
            )
        return rows

    def require(self, names: Collection[str]) -> None:
        for name in names:
            if name in self.set_aside:
                raise InputError(f"{name!r} cannot be used: {self.set_aside[name]}")
            if name not in self.types:
                raise unknown_name("column", name, self.types)


def screen(table: pd.DataFrame, keep: Collection[str] = ()) -> Screened:
    """Columns in `keep` are used even if they look like identifiers or have many levels."""
    table = named_table(table)
    types, values, set_aside = {}, {}, {}
    for name, series in table.items():
        present = series.dropna()
        if reason := why_not_modelled(name, present, name in keep):
            set_aside[name] = reason
            continue
        column = _typed(name, present)
        warn_of_spellings(name, present)
        values[name] = column.encode(series)
        types[name] = column if column.levels else _measured(column, values[name])
    screened = Screened(types, pd.DataFrame(values), set_aside)
    screened.require(keep)
    if not types:
        name, reason = next(iter(set_aside.items()))
        raise InputError(f"no column can be used; {name!r}, for one, is set aside because {reason}")
    for name, reason in set_aside.items():
        _log.warning("%r is set aside: %s", name, reason)
    return screened


def _typed(name: str, present: pd.Series) -> Column:
    if is_numeric(present):
        dtype = present.infer_objects().dtype
        default = {"b": "boolean", "i": "Int64", "u": "UInt64"}.get(dtype.kind, "float64")
        return Column(name, str(dtype) if str(dtype) in NUMBER_DTYPES else default)
    if isinstance(present.dtype, pd.CategoricalDtype):
        levels = tuple(map(as_level, present.cat.remove_unused_categories().cat.categories))
        return Column(name, ORDERED if present.cat.ordered else "category", levels)
    levels = tuple(sorted(set(map(as_level, present.unique())), key=str))
    return Column(name, str(present.dtype) if str(present.dtype) in LEVEL_DTYPES else "str", levels)


def _measured(column: Column, values: np.ndarray) -> Column:
    values = values[~np.isnan(values)]
    if (largest := np.abs(values).max()) and not 1 / _LARGEST <= largest <= _LARGEST:
        raise InputError(f"the largest magnitude in {column.name!r} is {largest:g}: rescale it")
    # Beyond 2^53 every float is whole.
    whole = bool((values == np.rint(values)).all() and (largest < 2**53 or "nt" in column.dtype))
    low, high = _lower_bound(values, whole), 0.0 - _lower_bound(-values, whole)
    if values.min() >= 0 and 0.9 < values.max() <= 1:  # a proportion
        high = min(high, 1.0)
    return replace(
        column, whole=whole, bounds=(low, high), observed=(float(values.min()), float(values.max()))
    )


def _lower_bound(values: np.ndarray, whole: bool) -> float:
    """The least value if rows pile up there; else zero, or just above it, if no value is below that."""
    least = float(values.min())
    if least == 0 or np.count_nonzero(values == least) >= max(_PILE_ROWS, _PILE_SHARE * len(values)):
        return least
    if least < 0:
        return -math.inf
    return 1.0 if whole else float(f"{min(least / 2, values.std() / 100):.1g}")
