"""The nats needed to describe a column that takes one of a few levels."""

import math

import numpy as np
from scipy.special import expit, gammaln, logit

from causym.discovery.equations.equation import Equation, Mechanism
from causym.discovery.equations.terms import Indices

_STEPS = 6
_SETTLED = 0.1
_MAX_ODDS = 15.0
_LEAST_WEIGHT = 1e-4


def level_cost(levels: Indices) -> float:
    """With no parents."""
    counts = np.unique(levels, return_counts=True)[1]
    return float(-counts @ np.log(counts / len(levels)))


def fit_unordered(levels: Indices, equation: Equation) -> Mechanism:
    """A logistic regression for each level against the later ones, on the rows that have one of those."""
    cost, leftovers, strengths = 0.0, [], np.zeros(len(equation.parents))
    for level in np.unique(levels)[:-1]:
        present, chosen = (levels >= level).astype(float), (levels == level).astype(float)
        odds = np.full(len(levels), logit(chosen.sum() / present.sum()))
        best = math.inf
        for _ in range(_STEPS):
            chance = expit(odds)
            variance = np.maximum(chance * (1 - chance), _LEAST_WEIGHT)
            working = odds + (chosen - chance) / variance
            selection = equation.design.select(working, present * variance, known_scale=True)
            odds = equation.design.predict(selection).clip(-_MAX_ODDS, _MAX_ODDS)
            reached = present @ np.logaddexp(0, odds) - chosen @ odds + selection.price
            saved, best = best - reached, min(best, reached)
            if len(selection.used) == 1 or saved < _SETTLED:
                break
        cost += best
        leftovers.append(present * (chosen - expit(odds)))
        strengths = np.maximum(strengths, equation.strengths(selection))
    return Mechanism(cost, leftovers, strengths)


def fit_ordered(grades: Indices, equation: Equation) -> Mechanism:
    """Proportional odds: the equation plus logistic noise, cut into grades at fitted points."""
    _, grades, counts = np.unique(grades, return_inverse=True, return_counts=True)
    shares, design = np.cumsum(counts) / len(grades), equation.design
    scores = logit(shares - counts / len(grades) / 2)[grades]
    fitted = design.predict(design.select(scores))
    stretch = math.pi / math.sqrt(3) / max(np.std(scores - fitted), 0.1)
    centre = stretch * (fitted - fitted.mean())
    cuts = logit(shares[:-1]) * math.sqrt(1 + 3 * centre.var() / math.pi**2)

    def chances_below() -> np.ndarray:
        """For each row, of falling under its grade and of not exceeding it."""
        edges = np.concatenate([[-np.inf], cuts, [np.inf]])
        return expit(np.array([edges[grades], edges[grades + 1]]) - centre)

    best = Mechanism(math.inf, [], np.zeros(len(equation.parents)))
    low, high = chances_below()
    for _ in range(_STEPS):
        cuts = np.sort(cuts + _cut_step(grades, low, high))
        low, high = chances_below()
        weights = np.maximum(low * (1 - low) + high * (1 - high), _LEAST_WEIGHT)
        selection = design.select(centre + (low + high - 1) / weights, weights, known_scale=True)
        centre = design.predict(selection)
        low, high = chances_below()
        cost = selection.price - np.log(high - low + 1e-12).sum()
        saved = best.cost - cost
        if saved > 0:
            best = Mechanism(cost, [low + high - 1], equation.strengths(selection))
        if saved < 5 * _SETTLED:
            break
    return best


def fit_counts(counts: Indices, equation: Equation) -> Mechanism:
    """A negative binomial, which includes the Poisson, with the equation as the logarithm of its mean."""
    design, log_mean = equation.design, np.log((counts + counts.mean() + 0.1) / 2)
    possible, tally = np.arange(counts.max() + 1), np.bincount(counts)
    mean, size = np.exp(log_mean), 1e4
    best = Mechanism(math.inf, [], np.zeros(len(equation.parents)))
    for _ in range(_STEPS):
        weights = mean / (1 + mean / size)
        selection = design.select(log_mean + counts / mean - 1, weights, known_scale=True)
        log_mean = design.predict(selection).clip(-_MAX_ODDS, _MAX_ODDS)
        mean = np.exp(log_mean)
        size = 1 / max((np.square(counts - mean) - mean).sum() / (mean @ mean), 1e-4)
        ways = tally @ (gammaln(possible + size) - gammaln(size) - gammaln(possible + 1))
        likelihood = ways + counts @ (log_mean - math.log(size)) - (counts + size) @ np.log1p(mean / size)
        # `level_cost` pays nothing for fitting the chance of each level, and this model fits none.
        cost = selection.price - likelihood - np.count_nonzero(tally)
        saved = best.cost - cost
        if saved > 0:
            best = Mechanism(cost, [(counts - mean) / (1 + mean / size)], equation.strengths(selection))
        if saved < 5 * _SETTLED:
            break
    return best


def _cut_step(grades: Indices, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A bounded Newton step for the points between the grades."""
    below, above = (edge * (1 - edge) / (high - low + 1e-12) for edge in (low, high))
    slope = np.bincount(grades, above)[:-1] - np.bincount(grades, below)[1:]
    own = np.bincount(grades, above * (above - 1 + 2 * high))[:-1]
    own += np.bincount(grades, below * (below + 1 - 2 * low))[1:]
    shared = np.bincount(grades, above * below)[1:-1]
    curvature = np.diag(own + 1e-3) - np.diag(shared, 1) - np.diag(shared, -1)
    return np.linalg.solve(curvature, slope).clip(-1, 1)
