"""The nats needed to describe one column given some parents: its equation, its spread and its noise."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from causym.discovery.equations.columns import Column, standardised
from causym.discovery.equations.density import noise_cost
from causym.discovery.equations.terms import Design, Floats, Indices, Selection

# Degrees of freedom of the Student's t whose weights keep outliers from steering a fit.
_TAILS = 5.0
_SPREAD_TERMS = 5
_SPREAD_STEPS = 3
_MAX_LOG_SPREAD = 3.0
_LOGISTIC_STEPS = 6
_EXTRA_PRICE = 2.0
_TERM_PRICE = 0.4
# Among more parents than this, only plain products are tried.
_FEW_PARENTS = 4


class Mechanism(NamedTuple):
    """`leftovers` are scores of the fit, row by row: a column that predicts one is a parent worth trying.

    `strengths` gives each parent's largest t statistic squared. `unexplained` is a share of the variance.
    """

    cost: float
    leftovers: list[Floats]
    strengths: Floats
    unexplained: float = 1.0


def fit_mechanism(child: Column, parents: Sequence[Column]) -> Mechanism:
    equation = _Equation(child.blocks[0].shape[1], parents)
    if child.levels is not None:
        return _choices(child.levels, equation)
    # The scale is chosen on the plain fit, since the rest costs far more.
    plain = (_plain_fit(target, offset, equation) for target, offset in child.targets)
    mechanism, target, offset, fitted = min(plain, key=lambda fit: fit[0].cost)
    if not parents or mechanism.unexplained < 1e-10:
        return mechanism
    refined = _refined_fit(target, offset, fitted, equation)
    if refined is None or refined.cost > mechanism.cost:
        return mechanism
    return refined._replace(unexplained=min(refined.unexplained, mechanism.unexplained))


class _Equation:
    """The terms on offer: a curve of each parent, and products of each pair of parents."""

    def __init__(self, rows: int, parents: Sequence[Column]) -> None:
        self.rows, self.parents = rows, parents
        self.term_price = _TERM_PRICE * math.log(rows)
        blocks = [block for parent in parents for block in parent.blocks]
        members = [(index, index) for index, parent in enumerate(parents) for _ in parent.blocks]
        prices = [0.0] * len(blocks)
        for first, second in combinations(range(len(parents)), 2):
            blocks.append(_products(parents[first], parents[second], len(parents) <= _FEW_PARENTS))
            members.append((first, second))
            prices.append(_EXTRA_PRICE)
        self.design = Design(rows, blocks, prices, self.term_price)
        self._members = [pair for pair, block in zip(members, blocks, strict=True) for _ in range(len(block))]

    def strengths(self, selection: Selection) -> Floats:
        strengths = [0.0] * len(self.parents)
        for term, strength in zip(selection.used[1:].tolist(), selection.strengths[1:].tolist(), strict=True):
            for member in self._members[term - 1]:
                strengths[member] = max(strengths[member], strength)
        return np.array(strengths)


def _products(first: Column, second: Column, curved: bool) -> Floats:
    products = [first.blocks[0][0] * second.blocks[0][0]]
    if curved:
        left, right = first.blocks[-1], second.blocks[-1]
        orders = ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0))
        on_logs = len(first.blocks) + len(second.blocks) > 2
        products += [left[i] * right[j] for i, j in orders[not on_logs :] if i < len(left) and j < len(right)]
    return np.array(products)


def _plain_fit(target: Floats, offset: float, equation: _Equation) -> tuple[Mechanism, Floats, float, Floats]:
    """Least squares, with noise of one spread."""
    selection = equation.design.select(target)
    fitted = equation.design.predict(selection)
    residual = target - fitted
    unexplained = float(residual @ residual) / len(target)
    if unexplained < 1e-10:
        cost, leftovers = len(target) * math.log(1e-5), []
    else:
        cost, leftovers = noise_cost(residual), _leftovers(residual / math.sqrt(unexplained))
    mechanism = Mechanism(
        cost + offset + selection.price, leftovers, equation.strengths(selection), unexplained
    )
    return mechanism, target, offset, fitted


def _refined_fit(target: Floats, offset: float, fitted: Floats, equation: _Equation) -> Mechanism | None:
    """Weighted least squares, if the spread varies or the tails are heavy."""
    blocks = [parent.blocks[-1][:_SPREAD_TERMS] for parent in equation.parents]
    if len(blocks) > 1:
        level = np.tanh(standardised(fitted) / 3)
        blocks.append(np.array([level, level * level]))
    spreads = Design(equation.rows, blocks, [_EXTRA_PRICE] * len(blocks), equation.term_price)
    noise, log_spread, spread_price = _fit_spread(target - fitted, spreads)
    squares = noise * noise
    heavy_tails = squares @ squares * len(noise) > 5 * squares.sum() ** 2
    if not spread_price and not heavy_tails:
        return None
    weights = np.exp(-2 * log_spread)
    if heavy_tails:
        weights /= _TAILS + squares
    selection = equation.design.select(target, weights)
    residual = target - equation.design.predict(selection)
    noise, log_spread, spread_price = _fit_spread(residual, spreads)
    cost = noise_cost(noise) + log_spread.sum() + offset + selection.price + spread_price
    leftovers = _leftovers(noise)
    leftovers[0] *= np.exp(-log_spread)
    return Mechanism(cost, leftovers, equation.strengths(selection), float(residual @ residual) / len(target))


def _fit_spread(residual: Floats, spreads: Design) -> tuple[Floats, Floats, float]:
    """The residual over its spread, the logarithm of that spread, and the price of its terms."""
    rows = len(residual)
    log_spread = np.full(rows, math.log(np.abs(residual).sum() / rows + 1e-12))
    lowest, highest = log_spread[0] - _MAX_LOG_SPREAD, log_spread[0] + _MAX_LOG_SPREAD
    noise, price = residual / math.exp(log_spread[0]), 0.0
    for _ in range(_SPREAD_STEPS):
        share = _outlying(noise)
        slope = 2 * (share.sum() - share @ share) / rows + 1e-12
        step = (share - 1 / (_TAILS + 1)) / max(slope, 0.1)
        selection = spreads.select(log_spread + step)
        if len(selection.used) == 1:
            break
        log_spread, price = spreads.predict(selection).clip(lowest, highest), selection.price
        noise = residual * np.exp(-log_spread)
    return noise, log_spread, price


def _outlying(noise: Floats) -> Floats:
    """Rises from 0 to 1 with the size of the noise: the score of a Student's t for its scale."""
    squares = noise * noise
    return squares / (_TAILS + squares)


def _leftovers(noise: Floats) -> list[Floats]:
    return [noise.clip(-3, 3), _outlying(noise)]


def _choices(levels: Indices, equation: _Equation) -> Mechanism:
    """A logistic regression for each level against the later ones, on the rows that have one of those."""
    cost, leftovers, strengths = 0.0, [], np.zeros(len(equation.parents))
    for level in range(levels.max()):
        present, chosen = (levels >= level).astype(float), (levels == level).astype(float)
        share = chosen.sum() / present.sum()
        odds = np.full(len(levels), math.log(share / (1 - share)))
        best = math.inf
        for _ in range(_LOGISTIC_STEPS):
            chance = expit(odds)
            variance = np.maximum(chance * (1 - chance), 1e-4)
            working = odds + (chosen - chance) / variance
            selection = equation.design.select(working, present * variance, known_scale=True)
            odds = equation.design.predict(selection).clip(-15, 15)
            reached = present @ np.logaddexp(0, odds) - chosen @ odds + selection.price
            saved, best = best - reached, min(best, reached)
            if len(selection.used) == 1 or saved < 0.1:
                break
        cost += best
        leftovers.append(present * (chosen - expit(odds)))
        strengths = np.maximum(strengths, equation.strengths(selection))
    return Mechanism(cost, leftovers, strengths)
