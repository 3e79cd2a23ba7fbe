"""Filling the gaps of continuous columns by chained equations with predictive mean matching."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from causym.synthesis.columns import Column, Floats, Indices, standardised

_ROUNDS = 5
_NEAREST_DONORS = 5
_RIDGE = 1e-5


def impute(
    continuous: Sequence[Column], discrete: Sequence[Column], rng: np.random.Generator
) -> list[Floats]:
    """The numbers of the continuous columns, each gap holding a value observed in a similar row."""
    filled = [column.numbers.copy() for column in continuous]
    gapped = [(place, column.missing) for place, column in enumerate(continuous) if column.missing.any()]
    if not gapped:
        return filled
    for place, gaps in gapped:
        filled[place][gaps] = rng.choice(filled[place][~gaps], gaps.sum())
    indicators = [column.codes[:, None] == np.arange(1, column.levels) for column in discrete]
    design = np.column_stack([*map(standardised, filled), *indicators, np.ones(len(filled[0]))])
    for place, gaps in gapped * _ROUNDS:
        donors = _matching_rows(np.delete(design, place, axis=1), design[:, place], gaps, rng)
        filled[place][gaps], design[gaps, place] = filled[place][donors], design[donors, place]
    return filled


def _matching_rows(others: Floats, values: Floats, gaps: np.ndarray, rng: np.random.Generator) -> Indices:
    """For each gap, one of the observed rows whose linear prediction is nearest to its own."""
    observed = np.flatnonzero(~gaps)
    known = others[observed]
    gram = known.T @ known + _RIDGE * len(known) * np.eye(known.shape[1])
    # Without the jitter, all rows with equal predictions would share the same few donors.
    predicted = others @ np.linalg.solve(gram, known.T @ values[observed]) + 1e-9 * rng.random(len(values))
    count = min(_NEAREST_DONORS, len(observed))
    nearest = KDTree(predicted[observed, None]).query(predicted[gaps, None], range(1, count + 1))[1]
    return observed[nearest[np.arange(len(nearest)), rng.integers(count, size=len(nearest))]]
