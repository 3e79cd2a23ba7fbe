"""Slight curves outside the data.

A bend that is small beside both the slope and the noise can be real, yet its form is a guess: a square, a
cube and a saturating curve fit it alike, and part ways outside the data. There the model follows the slope.
"""

from collections.abc import Mapping

import numpy as np

from causym.formula import Formula
from causym.scm.columns import Values

Ranges = Mapping[str, tuple[float, float]]

_SLIGHT = 0.05  # the bend's variance over that of the straight part
# The chord between these points of [-1, 1] has the least-squares slope of any polynomial up to degree 4.
_CHORD = 0.6**0.5


def slight_curves(formula: Formula, inputs: Values, ranges: Ranges, noise_variance: float) -> tuple[str, ...]:
    """Those of the inputs in `ranges` in which the formula bends, but only slightly."""
    found = []
    for name in filter(ranges.__contains__, formula.variables):
        start, height, slope = _chord(formula, inputs, name, ranges[name])
        bend = formula.evaluate(inputs) - height - slope * (inputs[name] - start)
        straight = np.mean(slope**2) * inputs[name].var()
        if 1e-12 * straight < bend.var() < min(_SLIGHT * straight, noise_variance):
            found.append(name)
    return tuple(found)


def evaluate_straightened(formula: Formula, inputs: Values, ranges: Ranges) -> np.ndarray:
    """The formula's value, continued from the ends of each range with its mean slope over that range."""
    clipped = {name: inputs[name].clip(*ends) for name, ends in ranges.items()}
    inside = {**inputs, **clipped}
    values = formula.evaluate(inside)
    for name, ends in ranges.items():
        excess = inputs[name] - clipped[name]
        if len(rows := np.flatnonzero(excess)):
            edge = {each: inside[each][rows] for each in (name, *formula.variables)}
            values[rows] += _chord(formula, edge, name, ends)[2] * excess[rows]
    return values


def _chord(
    formula: Formula, inputs: Values, name: str, ends: tuple[float, float]
) -> tuple[float, np.ndarray, np.ndarray]:
    """Where the chord starts, and in each row its height there and its slope."""
    middle, reach = (ends[0] + ends[1]) / 2, _CHORD * (ends[1] - ends[0]) / 2
    low, high = (
        formula.evaluate({**inputs, name: np.full(len(inputs[name]), middle + step)})
        for step in (-reach, reach)
    )
    return middle - reach, low, (high - low) / (2 * reach)
