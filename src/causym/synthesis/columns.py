"""Columns of any type as levels and numbers, and the way back to the table's own types."""

from collections.abc import Sequence
from math import gcd

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causym.core.errors import InputError
from causym.core.options import check_count
from causym.data.tables import named_table

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Sums and differences of larger values may overflow.
_LARGEST = 1e300
# synthpop's limit.
MAX_LEVELS = 60


class Column:
    """One training column.

    `codes` numbers its distinct values, in increasing order if it is `numeric`; missing values share the
    last code. `numbers` holds a numeric column as floats, with NaN in the gaps. Integers, dates and
    durations are `stepped`: their numbers count steps from the least value, so that no digits are lost.
    """

    def __init__(self, name: str, source: pd.Series) -> None:
        self.name = name
        self.missing: NDArray[np.bool_] = np.asarray(source.isna())
        self._source = source
        self._observed = source.dropna().infer_objects()
        kind = self._observed.dtype.kind
        if kind == "c":
            raise InputError(f"{name!r} holds complex numbers; give their two parts as two columns")
        self.numeric = kind in "iufmM" and len(self._observed) > 0
        self.stepped = self.numeric and kind != "f"
        try:
            observed_codes, values = pd.factorize(self._observed, sort=self.numeric)
        except TypeError as error:
            raise InputError(f"the values of {name!r} cannot serve as categories: {error}") from None
        self.distinct = len(values)
        self.codes: Indices = np.full(len(source), self.distinct)
        self.codes[~self.missing] = observed_codes
        self.first_rows: Indices = np.unique(self.codes, return_index=True)[1]
        self.numbers: Floats = np.full(len(source), np.nan)
        if self.numeric:
            self.numbers[~self.missing] = self._count_steps() if self.stepped else self._finite_floats()

    @property
    def levels(self) -> int:
        """The number of distinct values, with missing as one of them."""
        return len(self.first_rows)

    def from_rows(self, rows: Indices) -> pd.Series:
        return self._source.take(rows).reset_index(drop=True)

    def from_codes(self, codes: Indices) -> pd.Series:
        return self.from_rows(self.first_rows[codes])

    def from_numbers(self, numbers: Floats) -> pd.Series:
        """Values of the column's type. Stepped ones are rounded, and kept within the observed range."""
        values = self._take_steps(numbers) if self.stepped else pd.Series(numbers)
        return values.astype(self._source.dtype)

    def _finite_floats(self) -> Floats:
        values = self._observed.to_numpy(float)
        if (largest := np.abs(values).max()) > _LARGEST:
            cause = "an infinity" if np.isinf(largest) else f"a value beyond ±{_LARGEST:g}"
            raise InputError(f"a synthesiser needs finite or missing values, but {self.name!r} holds {cause}")
        return values

    def _count_steps(self) -> Floats:
        kind = self._observed.dtype.kind
        whole = self._observed.astype("uint64" if kind == "u" else "int64").to_numpy()
        # Unsigned arithmetic wraps round, so it is exact even where the range exceeds that of int64.
        self._origin = whole.min(keepdims=True)
        offsets = whole.view(np.uint64) - self._origin.view(np.uint64)
        self._step = 1
        if kind in "mM":
            day = np.timedelta64(1, "D") // np.timedelta64(1, self._observed.dt.unit)
            self._step = gcd(int(day), int(np.gcd.reduce(offsets)))
        steps = offsets // self._step
        self._most_steps = steps.max()
        return steps.astype(float)

    def _take_steps(self, numbers: Floats) -> pd.Series:
        steps = np.rint(numbers).clip(0, np.nextafter(2.0**64, 0)).astype(np.uint64)
        offsets = np.minimum(steps, self._most_steps) * self._step
        whole = (offsets + self._origin.view(np.uint64)).view(self._origin.dtype)
        return pd.Series(whole).astype(self._observed.dtype)


def check_request(table: pd.DataFrame, rows: int, seed: int) -> pd.DataFrame:
    """The table with string names, once the arguments that all synthesisers share have been checked."""
    check_count("rows", rows, 0)
    check_count("seed", seed, 0)
    return named_table(table)


def read_columns(table: pd.DataFrame, max_levels: int | None = None) -> list[Column]:
    """The columns of a table with string names, refusing any with more than `max_levels` categories."""
    columns = [Column(name, series) for name, series in table.items()]
    if max_levels is not None:
        check_count("max_levels", max_levels, 2)
        for column in columns:
            if not column.numeric and column.distinct > max_levels:
                raise InputError(
                    f"{column.name!r} has {column.distinct} categories in {len(table)} rows, and the limit "
                    f"is {max_levels}. Drop it if it is an identifier, give it as numbers or dates if it has "
                    "an order, merge its categories, or raise max_levels"
                )
    return columns


def assemble(like: pd.DataFrame, columns: Sequence[pd.Series]) -> pd.DataFrame:
    """The synthetic columns under the labels of `like`, which need not be strings."""
    return pd.concat(columns, axis="columns", ignore_index=True).set_axis(like.columns, axis="columns")


def spread(values: Floats) -> float:
    """The standard deviation of the values that are present, safe from overflow and underflow."""
    scale = np.nanmax(np.abs(values)) or 1.0
    return float(scale * np.nanstd(values / scale))


def standardised(values: Floats) -> Floats:
    return (values - np.nanmean(values)) / (spread(values) or 1.0)
