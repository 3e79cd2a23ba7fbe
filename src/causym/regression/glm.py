"""The paper's baseline: a Gaussian GLM with interactions between the inputs."""

from itertools import combinations
from math import comb
from typing import Any, Self

import numpy as np

from causym.formula import polynomial
from causym.regression.base import FormulaRegressor, checked_inputs, target_values

_ALIASED = 1e-7  # share of a term that must be new; the tolerance of R's `lm`
_ROUNDING = 1e-11  # share of the target below which a term is rounding error


class InteractionGLM(FormulaRegressor):
    """Least squares on the inputs and on the products of two or more different inputs.

    The products go up to the highest order that keeps the terms within `max_terms` and half the rows.
    The inputs themselves are always offered. A term that earlier ones already span is left out.
    """

    def __init__(self, max_terms: int = 256) -> None:
        self.max_terms = max_terms

    def fit(self, X: Any, y: Any) -> Self:
        inputs = checked_inputs(X)
        target = target_values(y, len(inputs))
        self._remember(inputs)

        terms = _terms(list(inputs.columns), min(self.max_terms, len(inputs) // 2))
        columns = {name: column.to_numpy() for name, column in inputs.items()}
        design = np.column_stack([np.prod([columns[name] for name in term], axis=0) for term in terms])
        slopes = least_squares_slopes(design, target)
        intercept = target.mean() - design.mean(axis=0) @ slopes
        if abs(intercept) <= _ROUNDING * target.std():
            intercept = 0.0
        kept = [
            (slope, term) for slope, term in zip([*slopes, intercept], [*terms, ()], strict=True) if slope
        ]
        self.formula_ = polynomial(kept or [(0.0, ())])
        return self


def _terms(names: list[str], limit: int) -> list[tuple[str, ...]]:
    terms: list[tuple[str, ...]] = [(name,) for name in names]
    for order in range(2, len(names) + 1):
        if 1 + len(terms) + comb(len(names), order) > limit:
            break
        terms += combinations(names, order)
    return terms


def least_squares_slopes(design: np.ndarray, target: np.ndarray) -> np.ndarray:
    """One least-squares slope per column, beside a free intercept; 0 for a column that adds nothing."""
    centred = design - design.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    basis = np.empty_like(centred.T)
    kept: list[int] = []
    for index in np.flatnonzero(np.ptp(design, axis=0) > 0):
        new = centred[:, index] / lengths[index]
        for _ in range(2):  # one pass loses orthogonality on nearly collinear columns
            new -= basis[: len(kept)] @ new @ basis[: len(kept)]
        if (share := np.linalg.norm(new)) > _ALIASED:
            basis[len(kept)] = new / share
            kept.append(int(index))

    deviations = target - target.mean()
    effects = np.linalg.lstsq(centred[:, kept] / lengths[kept], deviations)[0]
    effects[np.abs(effects) <= _ROUNDING * np.linalg.norm(deviations)] = 0
    slopes = np.zeros(design.shape[1])
    slopes[kept] = effects / lengths[kept]
    return slopes
