"""The size of a residual, as a function of the parents and of the predicted mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causym.formula import Formula
from causym.formula.tree import add, apply, number, variable

_MIN_EVIDENCE = 16.0  # a squared z-score: chance passes it once in 16,000 trials
_MIN_GAIN = 0.004  # of the variance of the sizes; less would not show in a sample
_ROWS_PER_TERM = 40
_MAX_TERMS = 4
_FLOOR = 0.05  # of the typical size


@dataclass(frozen=True)
class Spread:
    """`formula + growth*|mean|`, and never less than `floor`."""

    formula: Formula
    growth: float
    floor: float

    def evaluate(self, inputs: Mapping[str, np.ndarray], mean: np.ndarray) -> np.ndarray:
        return np.maximum(self.formula.evaluate(inputs) + self.growth * np.abs(mean), self.floor)

    def __str__(self) -> str:
        growth = f" {'-' if self.growth < 0 else '+'} {abs(self.growth):g}*|mean|" if self.growth else ""
        return f"max({self.formula}{growth}, {self.floor:g})"


class _Fit(NamedTuple):
    weights: np.ndarray
    fitted: np.ndarray
    deviance: float


def fit_spread(inputs: Mapping[str, np.ndarray], mean: np.ndarray, residuals: np.ndarray) -> Spread | None:
    """The residuals' standard deviation, or None if the data do not show that it varies.

    It is linear in its terms, so that it cannot explode outside the data as a log-linear model would.
    """
    typical = np.abs(residuals).mean()
    sizes = np.abs(residuals) / typical
    terms: dict[Formula | None, np.ndarray] = {}
    for name, values in inputs.items():
        terms[variable(name)] = values
        centre = float(np.median(values))
        distance = apply("abs", variable(name) - _short(centre, 6) if centre else variable(name))
        terms[distance] = distance.evaluate(inputs)
    terms[None] = np.abs(mean)
    terms = {term: values for term, values in terms.items() if values.std() > 1e-9 * np.abs(values).max()}

    chosen: list[Formula | None] = []
    best = _fit_sizes([], sizes)
    while len(chosen) < min(_MAX_TERMS, len(terms), len(sizes) // _ROWS_PER_TERM):
        used = [terms[term] for term in chosen]
        trials = {term: _fit_sizes([*used, terms[term]], sizes) for term in terms if term not in chosen}
        term = min(trials, key=lambda term: round(trials[term].deviance, 6))  # a tie goes to the first
        dispersion = np.var(sizes / trials[term].fitted)
        if best.deviance - trials[term].deviance <= dispersion * max(_MIN_EVIDENCE, _MIN_GAIN * len(sizes)):
            break
        chosen.append(term)
        best = trials[term]
    if not chosen:
        return None
    unit = np.std(residuals / best.fitted)
    offset, *slopes = (_short(weight * unit, 5) for weight in best.weights)
    by_term = dict(zip(chosen, slopes, strict=True))
    formula = add(*(slope * term for term, slope in by_term.items() if term is not None), number(offset))
    return Spread(formula, by_term.get(None, 0.0), _short(best.fitted.min() * unit, 3))


def _fit_sizes(terms: list[np.ndarray], sizes: np.ndarray) -> _Fit:
    """A gamma regression with the identity link, by damped reweighted least squares."""
    centres, scales = (np.array([measure(term) for term in terms]) for measure in (np.mean, np.std))
    design = np.array([np.ones(len(sizes)), *((term - term.mean()) / term.std() for term in terms)])
    weights, fitted = np.eye(len(design))[0], np.ones(len(sizes))
    for _ in range(8):
        weighted = design / fitted**2
        weights = 0.3 * weights + 0.7 * np.linalg.lstsq(weighted @ design.T, weighted @ sizes)[0]
        fitted = np.maximum(weights @ design, _FLOOR)
    slopes = weights[1:] / scales
    deviance = 2 * float(np.sum(sizes / fitted + np.log(fitted)))
    return _Fit(np.array([weights[0] - slopes @ centres, *slopes]), fitted, deviance)


def _short(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
