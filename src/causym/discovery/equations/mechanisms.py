"""The nats needed to describe one column given some parents: its equation, its spread and its noise."""

import math
from collections.abc import Sequence

import numpy as np

from causym.discovery.equations.choices import fit_counts, fit_ordered, fit_unordered, level_cost
from causym.discovery.equations.columns import Column, standardised
from causym.discovery.equations.density import noise_cost
from causym.discovery.equations.equation import EXTRA_PRICE, Equation, Mechanism
from causym.discovery.equations.terms import Design, Floats

# Degrees of freedom of the Student's t whose weights keep outliers from steering a fit.
_TAILS = 5.0
_HEAVY_KURTOSIS = 5.0
_SPREAD_TERMS = 5
_SPREAD_STEPS = 3
_MAX_LOG_SPREAD = 3.0
# All fits that leave less of the variance than this are equally good.
_NOISELESS = 1e-10


def fit_mechanism(child: Column, parents: Sequence[Column]) -> Mechanism:
    equation = Equation(child, parents)
    mechanism = (
        _fit_numbers(child, equation) if child.levels is None else fit_unordered(child.levels, equation)
    )
    for levels, fit in ((child.grades, fit_ordered), (child.counts, fit_counts)):
        if parents and levels is not None:
            # Within a level the parents say nothing, so that part costs what it does without them.
            rival = fit(levels, equation)
            cost = rival.cost - level_cost(levels) + fit_mechanism(child, ()).cost
            if cost < mechanism.cost:
                mechanism = rival._replace(cost=cost, unexplained=mechanism.unexplained)
    return mechanism


def _fit_numbers(child: Column, equation: Equation) -> Mechanism:
    # The scale is chosen on the plain fit, since the rest costs far more.
    plain = (_plain_fit(target, offsets.sum(), equation) for target, offsets in child.targets)
    mechanism, target, offset, fitted = min(plain, key=lambda fit: fit[0].cost)
    if not equation.parents or mechanism.unexplained < _NOISELESS:
        return mechanism
    refined = _refined_fit(target, offset, fitted, equation)
    if refined is None or refined.cost > mechanism.cost:
        return mechanism
    return refined._replace(unexplained=min(refined.unexplained, mechanism.unexplained))


def _plain_fit(target: Floats, offset: float, equation: Equation) -> tuple[Mechanism, Floats, float, Floats]:
    """Least squares, with noise of one spread."""
    selection = equation.design.select(target)
    fitted = equation.design.predict(selection)
    residual = target - fitted
    unexplained = float(residual @ residual) / len(target)
    if unexplained < _NOISELESS:
        cost, leftovers = len(target) * math.log(_NOISELESS) / 2, []
    else:
        cost, leftovers = noise_cost(residual), _leftovers(residual / math.sqrt(unexplained))
    mechanism = Mechanism(
        cost + offset + selection.price, leftovers, equation.strengths(selection), unexplained
    )
    return mechanism, target, offset, fitted


def _refined_fit(target: Floats, offset: float, fitted: Floats, equation: Equation) -> Mechanism | None:
    """Weighted least squares, if the spread varies or the tails are heavy."""
    blocks = [parent.blocks[-1][:_SPREAD_TERMS] for parent in equation.parents]
    if len(blocks) > 1:
        level = np.tanh(standardised(fitted) / 3)
        blocks.append(np.array([level, level * level]))
    spreads = Design(equation.rows, blocks, [EXTRA_PRICE] * len(blocks), equation.term_price)
    noise, log_spread, spread_price = _fit_spread(target - fitted, spreads)
    squares = noise * noise
    heavy_tails = squares @ squares * len(noise) > _HEAVY_KURTOSIS * squares.sum() ** 2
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
