"""Checks and standardises the two samples of a transport distance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from causym.core.errors import InputError

Table = pd.DataFrame | ArrayLike
Floats = NDArray[np.float64]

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
        points, counts = np.unique(rows, axis=0, return_counts=True)
        weights = counts / len(rows)
        mean = weights @ points
        return cls(points - mean, weights, mean)

    @property
    def squared_norms(self) -> Floats:
        return np.einsum("ij,ij->i", self.points, self.points)

    @property
    def variance(self) -> float:
        """Summed over the columns."""
        return float(self.weights @ self.squared_norms)

    @property
    def entropy(self) -> float:
        return float(-self.weights @ np.log(self.weights))


def standardised_clouds(sample: Table, reference: Table, max_rows: int) -> tuple[Cloud, Cloud]:
    """Both samples in standard deviations of the reference, whose constant columns keep their units."""
    sample_frame = _as_frame(sample, "sample", max_rows)
    reference_frame = _as_frame(reference, "reference", max_rows)
    if isinstance(sample, pd.DataFrame) and isinstance(reference, pd.DataFrame):
        sample_frame = _match_names(sample_frame, reference_frame)
    elif sample_frame.shape[1] != reference_frame.shape[1]:
        raise InputError(
            f"the sample has {sample_frame.shape[1]} columns and the reference has {reference_frame.shape[1]}"
        )
    rows = _numbers(sample_frame, "sample")
    reference_rows = _numbers(reference_frame, "reference")

    constant = (reference_rows == reference_rows[0]).all(axis=0)
    # Dividing by a power of two loses nothing, and keeps the variance from overflowing or vanishing.
    unit = np.where(constant, 1.0, np.ldexp(0.5, np.frexp(np.abs(reference_rows).max(axis=0))[1]))
    origin = reference_rows[0] / unit
    reference_rows = reference_rows / unit - origin
    deviation = np.where(constant, 1.0, reference_rows.std(axis=0))
    with np.errstate(over="ignore"):
        rows = (rows / unit - origin) / deviation
    if (too_far := np.abs(rows).max(axis=0) > MAX_DEVIATIONS).any():
        raise InputError(
            f"column {sample_frame.columns[too_far.argmax()]!r} of the sample has values more than "
            f"{MAX_DEVIATIONS:g} standard deviations from the reference, too far to measure"
        )
    return Cloud.of(rows), Cloud.of(reference_rows / deviation)


def _as_frame(table: Table, role: str, max_rows: int) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        try:
            array = np.ma.asarray(table)
        except ValueError as error:
            raise InputError(f"the rows of the {role} differ in length") from error
        if array.ndim not in (1, 2):
            raise InputError(f"the {role} must be a table or a vector, not {array.ndim}-dimensional")
        table = pd.DataFrame(array)
    if table.empty:
        raise InputError(f"the {role} is empty: it has {len(table)} rows and {table.shape[1]} columns")
    if len(table) > max_rows:
        raise InputError(
            f"the {role} has {len(table):,} rows and the limit is {max_rows:,}: pass a subsample"
        )
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise InputError(f"the {role} has more than one column named {_listed(repeated)}")
    return table


def _match_names(sample: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    faults = [
        f"the {role} lacks {_listed(absent)}"
        for role, table, other in (("sample", sample, reference), ("reference", reference, sample))
        if (absent := [name for name in other.columns if name not in table.columns])
    ]
    if faults:
        raise InputError(f"the columns differ: {'; '.join(faults)}")
    return sample.reindex(columns=reference.columns)


def _numbers(table: pd.DataFrame, role: str) -> Floats:
    table = table.infer_objects()
    for name, dtype in table.dtypes.items():
        if dtype.kind not in "biuf":
            raise InputError(f"column {name!r} of the {role} is not numeric: its type is {dtype}")
    rows = table.to_numpy(dtype=np.float64, na_value=np.nan)
    for cause, found in (("missing (NaN)", np.isnan(rows)), ("infinite", np.isinf(rows))):
        if found.any():
            column = found.any(axis=0).argmax()
            raise InputError(
                f"column {table.columns[column]!r} of the {role} is {cause} "
                f"in {found[:, column].sum()} of {len(rows)} rows"
            )
    return rows


def _listed(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names))
