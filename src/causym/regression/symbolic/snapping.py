"""Giving constants simple values where the data cannot tell the difference."""

import math
from collections.abc import Iterator

import numpy as np

from causym.formula.fitting import Role, Template
from causym.formula.tree import Formula
from causym.regression.symbolic.candidates import Candidate, Judge

_MAX_REFUSALS = 3


def prune(candidate: Candidate, judge: Judge) -> Candidate:
    """The candidate without the terms, coefficients and free exponents that do not earn their place."""
    while (simpler := _prune_once(candidate, judge)) is not None:
        candidate = simpler
    return candidate


def _prune_once(candidate: Candidate, judge: Judge) -> Candidate | None:
    template = judge.template(candidate.formula)
    fit = judge.fit(template)
    if not math.isfinite(fit.loss):
        return None
    noise = max(fit.loss, judge.sample.floor * judge.sample.variance)
    options = []
    for node, vector in template.uncertainty().items():
        value = float(template.numbers[node])
        for simple in _structural_values(value, template.free[node]):
            surprise = np.square(value - simple) / (noise * (vector @ vector))
            # Dropping a part saves more symbols than fixing a constant does.
            if surprise < (25 if simple == 0 else 12):
                options.append((surprise > 1, simple != 0, surprise, node, simple))
    start = template.numbers.copy()
    for *_, node, simple in sorted(options)[:_MAX_REFUSALS]:
        template.numbers[:] = start
        template.numbers[node] = simple
        role = template.free.pop(node)
        simpler = judge.candidate(template, judge.fit(template))
        template.free[node] = role
        if simpler and simpler.score < candidate.score - 1e-6:
            return simpler
    return None


def _structural_values(value: float, role: Role) -> tuple[float, ...]:
    if role == "exponent":
        return (round(2 * value) / 2,)
    return (0.0,) if role == "phase" else (0.0, math.copysign(1, value))


def round_constants(formula: Formula, judge: Judge) -> Formula:
    """The formula refitted, with each constant cut to the fewest digits that the data allow."""
    template = judge.template(formula)
    fit = judge.fit(template, iterations=100, tolerance=1e-9)
    if not math.isfinite(fit.loss):
        return formula
    fitted = template.formula()
    sample = judge.sample
    noise = max(fit.loss, sample.floor * sample.variance)
    vectors = template.uncertainty()
    # Fixing one constant moves and narrows the others, as in conditioning a Gaussian.
    while vectors:
        node = max(vectors, key=lambda key: vectors[key] @ vectors[key] / (template.numbers[key] ** 2 + 1e-300))
        vector = vectors.pop(node)
        value, variance = float(template.numbers[node]), float(vector @ vector)
        if not 0 < variance < math.inf:
            continue
        rounded = next(_roundings(value, math.sqrt(noise * variance)), value)
        template.numbers[node] = rounded
        for other in vectors:
            share = vectors[other] @ vector / variance
            template.numbers[other] += share * (rounded - value)
            vectors[other] = vectors[other] - share * vector
    allowance = noise * (1 + 4 * len(template.free)) / len(sample)
    template.free.clear()
    return template.formula() if judge.fit(template).loss <= fit.loss + allowance else fitted


def _roundings(value: float, error: float) -> Iterator[float]:
    """The decimals that are close enough to `value`, shortest first."""
    for digits in range(1, 16):
        rounded = float(f"{value:.{digits}g}")
        # A short decimal is likelier to be the true value, so it may lie further off.
        if abs(rounded - value) <= error * (2 if error < 0.1 * abs(value) * 10.0**-digits else 1):
            yield rounded
