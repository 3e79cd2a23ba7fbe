"""Turns the tables of a transport distance into weighted clouds of points on a common scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from causym.core.errors import InputError, errors_at
from causym.data.tables import numeric_table

Table: TypeAlias = pd.DataFrame | ArrayLike
Floats = NDArray[np.float64]

# Time grows with the square of the rows: beyond this a call would seem to hang.
MAX_ROWS = 50_000
# Squared distances, and sums of them, must fit in a float.
MAX_DEVIATIONS = 1e140


@dataclass(frozen=True)
class Cloud:
    """A sample as its distinct rows, centred on their mean, with their shares of the mass."""

    points: Floats
    weights: Floats
    mean: Floats

    @classmethod
    def of(cls, rows: Floats) -> Self:
        firsts, groups = _group_rows(rows)
        points, weights = rows[firsts], np.bincount(groups) / len(rows)
        mean = weights @ points
        return cls(points - mean, weights, mean)

    def coarsened(self, width: float) -> Self:
        """The cloud with the points of each grid cell merged at their centre of mass."""
        _, cells = _group_rows(np.floor(self.points / width + 0.5))
        weights = np.bincount(cells, self.weights).astype(np.float64)
        moments = np.column_stack([np.bincount(cells, self.weights * column) for column in self.points.T])
        return type(self)(moments / weights[:, None], weights, self.mean)

    def coincides_with(self, other: Self) -> bool:
        """Whether the centred clouds are the same."""
        return np.array_equal(self.points, other.points) and np.array_equal(self.weights, other.weights)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def squared_norms(self) -> Floats:
        return np.einsum("ij,ij->i", self.points, self.points)

    @cached_property
    def variance(self) -> float:
        """Summed over the columns."""
        return float(self.weights @ self.squared_norms)

    @cached_property
    def radius(self) -> float:
        return float(np.sqrt(self.squared_norms.max()))

    @cached_property
    def entropy(self) -> float:
        return float(-self.weights @ np.log(self.weights))


class Standardiser:
    """Measures tables in standard deviations of a reference, whose constant columns keep their units."""

    def __init__(self, reference: Table) -> None:
        frame = _checked_frame(reference, "reference")
        self._names = frame.columns if isinstance(reference, pd.DataFrame) else None
        rows = _rows(frame)
        constant = (rows == rows[0]).all(axis=0)
        # Dividing by a power of two loses nothing, and keeps the variance from overflowing or vanishing.
        self._unit = np.where(constant, 1.0, np.ldexp(0.5, np.frexp(np.abs(rows).max(axis=0))[1]))
        self._origin = rows[0] / self._unit
        self._deviation = np.where(constant, 1.0, (rows / self._unit - self._origin).std(axis=0))
        self.reference = self._cloud(frame)

    def cloud(self, sample: Table) -> Cloud:
        frame = _checked_frame(sample, "sample")
        if self._names is not None and isinstance(sample, pd.DataFrame):
            frame = _matched(frame, self._names)
        elif frame.shape[1] != len(self._unit):
            raise InputError(
                f"the sample has {frame.shape[1]} columns and the reference has {len(self._unit)}"
            )
        return self._cloud(frame)

    def _cloud(self, frame: pd.DataFrame) -> Cloud:
        with np.errstate(over="ignore"):
            rows = (_rows(frame) / self._unit - self._origin) / self._deviation
        if (too_far := np.abs(rows).max(axis=0) > MAX_DEVIATIONS).any():
            raise InputError(
                f"column {frame.columns[too_far.argmax()]!r} of the sample has values more than "
                f"{MAX_DEVIATIONS:g} standard deviations from the reference, too far to measure"
            )
        return Cloud.of(rows)


def _group_rows(rows: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first of each group of equal rows, and each row's group."""
    # Rows sort far faster as bytes than as numbers. Adding zero turns -0.0 into 0.0.
    keys = np.ascontiguousarray(rows + 0.0).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, groups


def _rows(frame: pd.DataFrame) -> Floats:
    # One memory layout gives one order of summation, however the table was built.
    return np.ascontiguousarray(frame.to_numpy())


def _checked_frame(table: Table, role: str) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        try:
            array: np.ma.MaskedArray = np.ma.asarray(table)
        except ValueError as error:
            raise InputError(f"the rows of the {role} differ in length") from error
        if array.ndim not in (1, 2):
            raise InputError(f"the {role} must be a table or a vector, not {array.ndim}-dimensional")
        table = pd.DataFrame(array)
    if len(table) > MAX_ROWS:
        raise InputError(
            f"the {role} has {len(table):,} rows and the limit is {MAX_ROWS:,}: pass a subsample"
        )
    with errors_at(f"cannot use the {role}"):
        return numeric_table(table.infer_objects(), "the Sinkhorn divergence")


def _matched(sample: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    if sample.columns.equals(names):
        return sample
    faults = [
        f"the {role} lacks {', '.join(map(repr, absent))}"
        for role, present, wanted in (("sample", sample.columns, names), ("reference", names, sample.columns))
        if (absent := [name for name in wanted if name not in present])
    ]
    if faults:
        raise InputError(f"the columns differ: {'; '.join(faults)}")
    return sample[names]
