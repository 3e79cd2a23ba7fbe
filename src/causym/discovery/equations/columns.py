"""A table's columns as unit-free targets and terms."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from causym.core.errors import InputError
from causym.discovery.equations.terms import Floats, Indices

MIN_ROWS = 10
MAX_LEVELS = 60
# A numeric column with no more values than this is predicted as a choice among them.
_FEW_VALUES = 4
_GRADES = 20
_MAX_COUNT = 60
# A logarithmic scale is offered if it brings a column this many nats per row closer to a Gaussian.
_LOG_GAIN = 0.1
_USER = "discovery by equations"


@dataclass(frozen=True)
class Column:
    """`blocks` are the column's terms as a parent, and the last block is orthonormal.

    As a child it has either `levels`, or `targets`: its values on one or two scales, each with the nats
    that the change of scale adds to each row. A numeric column has its `values` divided by their spread, and
    if many of them are tied, `grades` that group them in order, and `counts` if they are evenly spaced.
    """

    name: str
    blocks: list[Floats]
    values: Floats | None = None
    levels: Indices | None = None
    grades: Indices | None = None
    counts: Indices | None = None
    targets: tuple[tuple[Floats, Floats], ...] = ()

    @property
    def rows(self) -> int:
        return self.blocks[0].shape[1]

    def take(self, rows: Indices) -> "Column":
        """Some of the rows, with no more curves than they can support."""
        terms = None if self.values is None else _knot_count(len(rows)) - 1
        return Column(
            self.name,
            [block[:terms].take(rows, axis=1) for block in self.blocks],
            None if self.values is None else self.values[rows],
            None if self.levels is None else self.levels[rows],
            None if self.grades is None else self.grades[rows],
            None if self.counts is None else self.counts[rows],
            targets=tuple((target[rows], offsets[rows]) for target, offsets in self.targets),
        )


def complete_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with no missing value."""
    complete = table.dropna()
    if complete.empty or (len(complete) < MIN_ROWS and table.shape[1] > 1):
        missing = table.isna().sum().sort_index()
        message = f"{_USER} needs at least {MIN_ROWS} complete rows, but the table has {len(complete)}"
        if missing.any():
            message += f": {missing.idxmax()!r} lacks {missing.max()} of its {len(table)} values"
        raise InputError(message)
    return complete


def read_columns(table: pd.DataFrame, seed: int) -> list[Column]:
    """The columns of a complete table that vary, in an order that their places and units do not affect."""
    keyed = []
    for name, series in table.items():
        codes, numbers = _codes_and_numbers(str(name), series)
        if codes.max() > 0:
            # Ranks, up to their direction. Names only part columns that rank the rows alike.
            key = min(hashlib.sha256(each.tobytes()).digest() for each in (codes, codes.max() - codes))
            rng = np.random.default_rng([seed, *key])
            keyed.append((key, str(name), _column(str(name), codes, numbers, rng)))
    return [column for _, _, column in sorted(keyed)]


def standardised(values: Floats) -> Floats:
    centred = values - values.mean()
    return centred / (np.sqrt(centred @ centred / len(values)) or 1.0)


def _codes_and_numbers(name: str, series: pd.Series) -> tuple[Indices, Floats | None]:
    """The rank of each row's value, or of its category by frequency, and a numeric column's numbers."""
    series = series.infer_objects()
    if series.dtype.kind == "c":
        raise InputError(f"{name!r} holds complex numbers; give their two parts as two columns")
    if series.dtype.kind in "mM":
        series = (series - series.min()).dt.total_seconds()
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(float)
        if np.isinf(numbers).any():
            raise InputError(f"{_USER} needs finite values, but {name!r} holds an infinity")
        numbers = numbers / (np.abs(numbers).max() or 1.0)
        values, codes = np.unique(numbers, return_inverse=True)
        # Values that differ only by rounding are ties.
        return np.append(0, np.cumsum(np.diff(values) > 4 * np.finfo(float).eps))[codes], numbers
    try:
        codes, labels = pd.factorize(series)
    except TypeError as error:
        raise InputError(f"the values of {name!r} cannot serve as categories: {error}") from None
    if len(labels) > min(MAX_LEVELS, len(series) // 2):
        raise InputError(
            f"{name!r} has {len(labels)} categories in {len(series)} rows, too many for {_USER}. Drop it if "
            "it is an identifier, give it as numbers or dates if it has an order, or merge its categories"
        )
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes], None


def _column(name: str, codes: Indices, numbers: Floats | None, rng: np.random.Generator) -> Column:
    indicators = codes == np.arange(min(codes.max(), MAX_LEVELS))[:, None]
    if numbers is None:
        return Column(name, [_orthonormal(indicators.astype(float))], levels=codes)
    # Pointing every column the same way makes the result the same on a reversed scale.
    linear = standardised(numbers)
    skew = round(float(np.mean(linear**3)), 6)
    if (skew or linear[np.abs(linear) > 1e-6][0]) < 0:
        linear, codes = -linear, codes.max() - codes
    values = numbers / numbers.std()
    grades, counts = _grades(codes), _counts(linear, codes)
    if codes.max() < _FEW_VALUES:
        powers = linear ** np.arange(1, codes.max() + 1)[:, None]
        return Column(name, [_orthonormal(powers)], values, codes, grades, counts)
    untied = _untied(linear, codes, rng)
    plain = (untied, np.zeros(len(untied)))
    shift = _log_shift(untied)
    if shift is None:
        return Column(name, [_curves(linear)], values, None, grades, counts, (plain,))
    logged = np.log(untied - untied.min() + shift)
    on_logs = (standardised(logged), logged + np.log(logged.std()))
    curves = _curves(standardised(np.log(linear - linear.min() + shift)))
    return Column(name, [linear[None], curves], values, None, grades, counts, (plain, on_logs))


def _grades(codes: Indices) -> Indices | None:
    counts = np.bincount(codes)
    if len(counts) == 2 or counts.max() < max(2, len(codes) / _GRADES):
        return None
    if len(counts) <= _GRADES:
        return codes
    return (_GRADES * (np.cumsum(counts) - counts / 2) / len(codes)).astype(np.int64)[codes]


def _counts(linear: Floats, codes: Indices) -> Indices | None:
    """Steps from the least value, if the values are a few whole steps apart."""
    if not 2 <= codes.max() < min(_MAX_COUNT, len(codes) / 4):
        return None
    values = np.bincount(codes, linear) / np.bincount(codes)
    steps = (values - values[0]) / np.diff(values).min()
    whole = steps[-1] < 4 * _MAX_COUNT and np.abs(steps - steps.round()).max() < 1e-3
    return steps.round().astype(np.int64)[codes] if whole else None


def _untied(linear: Floats, codes: Indices, rng: np.random.Generator) -> Floats:
    """Tied rows spread evenly over an interval, since a density would pay without limit for a tie.

    The interval is the gap to the next values, widened where that would leave a spike.
    """
    counts = np.bincount(codes)
    if counts.max() == 1:
        return linear
    values = np.bincount(codes, linear) / counts
    gaps = np.diff(values)
    own = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1])) * (counts > 1)
    extra = np.maximum((counts - 1) / len(codes) - own, 0)
    centres = values + np.cumsum(extra) - extra / 2
    return standardised(centres[codes] + (own + extra)[codes] * (rng.random(len(codes)) - 0.5))


def _log_shift(values: Floats) -> float | None:
    """The shift that makes log(value - least + shift) most nearly Gaussian, if that helps enough."""
    shifts = np.geomspace(1e-4, 3, 24)
    logged = np.log(values - values.min() + shifts[:, None])
    gains = -logged.mean(axis=1) - np.log(logged.std(axis=1))
    return float(shifts[gains.argmax()]) if gains.max() > _LOG_GAIN else None


def _knot_count(rows: int) -> int:
    return min(round(2.2 * rows**0.25), 18)


def _curves(linear: Floats) -> Floats:
    """The line, then natural cubic splines that oscillate ever faster."""
    count = _knot_count(len(linear))
    knots = np.quantile(linear, np.linspace(0.005, 0.995, count))
    if knots[-1] - knots[0] < 1e-6:
        return linear[None]
    # Quantiles alone leave the tails too stiff, and coincide at ties.
    knots = 0.6 * knots + 0.4 * np.linspace(knots[0], knots[-1], count)
    waves = np.cos(np.pi * np.outer(np.linspace(0, 1, count), [2, 1, *range(3, count - 1)]))
    spline = CubicSpline(knots, waves, bc_type="natural")
    inside = linear.clip(knots[0], knots[-1])
    curves = spline(inside) + spline(inside, 1) * (linear - inside)[:, None]
    return _orthonormal(np.vstack([linear, curves.T]))


def _orthonormal(terms: Floats) -> Floats:
    """Each term with the constant and the earlier terms taken out, at unit variance, if anything is left."""
    kept = np.empty((0, terms.shape[1]))
    for term in map(standardised, terms):
        rest = term - (kept @ term / len(term)) @ kept
        if rest.std() > 1e-5:
            kept = np.vstack([kept, standardised(rest)])
    return kept
