"""What a model knows of a column's type. Inside a model every column is floats; a category is its codes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causym.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    import pandas as pd

Level = str | bool | int | float
Values = Mapping[str, np.ndarray]

ORDERED = "ordered category"
_WHOLE_DTYPES = tuple(f"{sign}{bits}" for sign in ("int", "uint", "Int", "UInt") for bits in (8, 16, 32, 64))
NUMBER_DTYPES = ("float64", "float32", "Float64", "Float32", "bool", "boolean", *_WHOLE_DTYPES)
LEVEL_DTYPES = ("str", "string", "object", "category", ORDERED)


@dataclass(frozen=True)
class Column:
    """A category has `levels`. A number stays within `bounds`, and was seen within `observed`.

    Its equation goes on as a straight line beyond the observed range of each parent in `straight_beyond`.
    """

    name: str
    dtype: str = "float64"
    levels: tuple[Level, ...] = ()
    whole: bool = False
    bounds: tuple[float, float] = (-math.inf, math.inf)
    observed: tuple[float, float] = (-math.inf, math.inf)
    straight_beyond: tuple[str, ...] = ()

    @property
    def outcomes(self) -> tuple[Level, ...]:
        """The value that each code stands for, if the column is a category or holds only 0 and 1."""
        if self.dtype in ("bool", "boolean"):
            return (False, True)
        return (0, 1) if self.whole and self.observed == (0, 1) else self.levels

    def label(self, code: int) -> str:
        return f"{self.name} = {self.outcomes[code]}"

    @property
    def variables(self) -> tuple[str, ...]:
        """The names by which formulas use the column: its own, or a 0/1 indicator for each level."""
        return tuple(map(self.label, range(len(self.levels)))) or (self.name,)

    def conform(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that the column can take."""
        values = np.rint(values) if self.whole else values
        return values if self.bounds == (-math.inf, math.inf) else values.clip(*self.bounds)

    def within_reach(self, values: np.ndarray) -> np.ndarray:
        """The values, held to within one observed range of that range."""
        low, high = self.observed
        return values.clip(low - (high - low), high + (high - low))

    def encode(self, values: Any) -> np.ndarray:
        """Floats, with NaN for a missing value."""
        import pandas as pd

        series = pd.Series(values)
        if self.levels:
            positions, distinct = pd.factorize(series)
            return np.array([*map(self._code, distinct), np.nan])[positions]
        series = series.astype(object) if series.dtype == "category" else series
        if pd.api.types.infer_dtype(series) not in _NUMERIC and series.notna().any():
            raise InputError(f"{self.name!r} takes numbers, not {series.dropna().iloc[0]!r}")
        numbers = series.to_numpy(float, na_value=np.nan)
        if np.isinf(numbers).any():
            raise InputError(f"{self.name!r} holds an infinity; give a finite number or a missing value")
        return numbers

    def decode(self, values: np.ndarray) -> "pd.Series":
        """The column in its own type, or in a wider one if that cannot hold the values."""
        import pandas as pd

        if self.levels:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            labels = pd.Series(pd.Categorical.from_codes(codes, self.levels, ordered=self.dtype == ORDERED))
            return labels if self.dtype in ("category", ORDERED) else labels.astype(self.dtype)
        series = pd.Series(values, copy=False)
        if self.dtype.lower().startswith("float"):
            return series.astype(self.dtype)
        gaps = np.isnan(values)
        for dtype in (self.dtype, "boolean" if self.dtype == "bool" else "int64"):
            holds_gaps = dtype == "boolean" or dtype[0].isupper()
            with np.errstate(invalid="ignore"):
                exact = values.astype(dtype.lower().removesuffix("ean")) == values
            if np.where(gaps, holds_gaps, exact).all():
                return series.astype(dtype)
        return series

    def _code(self, value: Any) -> int:
        """Numbers match by value; a level may also be given as it prints."""
        value, printed = as_level(value), list(map(str, self.levels))
        if value in self.levels:
            return self.levels.index(value)
        if str(value) in printed:
            return printed.index(str(value))
        raise unknown_name(f"level of {self.name!r}:", value, printed)


_NUMERIC = ("floating", "integer", "mixed-integer-float", "boolean", "decimal")


def as_level(value: Any) -> Level:
    """The value as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if plain else str(value)


class _Source(NamedTuple):
    column: str
    code: int | None


class Variables:
    """The names that formulas may use, and the column behind each."""

    def __init__(self, columns: Iterable[Column]) -> None:
        columns = list(columns)
        self._sources = {column.name: _Source(column.name, None) for column in columns}
        self.names = tuple(name for column in columns for name in column.variables)
        for column in columns:
            for code, name in enumerate(column.variables if column.levels else ()):
                if name in self._sources:
                    raise InputError(f"{name!r} names a level of {column.name!r} and something else too")
                self._sources[name] = _Source(column.name, code)

    def columns(self, names: Iterable[str]) -> tuple[str, ...]:
        """The columns behind the names, each once."""
        behind = (self._sources[name].column if name in self._sources else name for name in names)
        return tuple(dict.fromkeys(behind))

    def inputs(self, names: Iterable[str], values: Values) -> dict[str, np.ndarray]:
        """The columns in `values`, with the indicators among `names`."""
        inputs = dict(values)
        for name in names:
            column, code = self._sources[name]
            if code is not None:
                inputs[name] = np.where(np.isnan(values[column]), np.nan, values[column] == code)
        return inputs
