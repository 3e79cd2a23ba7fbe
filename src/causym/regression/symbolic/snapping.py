"""Giving constants simple values where the data cannot tell the difference."""

import math
from collections.abc import Iterator

import numpy as np

from causym.formula.fitting import Role, Template
from causym.formula.functions import Array
from causym.formula.tree import Formula
from causym.regression.symbolic.candidates import Candidate, Judge

_MAX_TRIES = 3


def prune(candidate: Candidate, judge: Judge) -> Candidate:
    """The candidate without the terms, coefficients and free exponents that do not earn their place."""
    while candidate.formula.variables and (simpler := _prune_once(candidate, judge)) is not None:
        candidate = simpler
    return candidate


def _prune_once(candidate: Candidate, judge: Judge) -> Candidate | None:
    template = judge.template(candidate.formula)
    fit = judge.fit(template)
    if not math.isfinite(fit.loss):
        return None
    noise = max(fit.loss, judge.sample.floor * judge.sample.variance)
    vectors, options = template.uncertainty(), []
    for node, vector in vectors.items():
        value = float(template.numbers[node])
        for simple in _structural_values(value, template.free[node]):
            surprise = np.square(value - simple) / (noise * (vector @ vector))
            # Dropping a part saves more symbols than fixing a constant does.
            if surprise < (25 if simple == 0 else 12):
                options.append((surprise > 1, simple != 0, surprise, node, simple))
    start = template.numbers.copy()
    options.sort()
    # A redundant constant seems free to vanish, so such options must not crowd out the others.
    drops, fixes = (
        [option for option in options if option[1] == kind][:_MAX_TRIES] for kind in (False, True)
    )
    for *_, node, simple in sorted(drops + fixes):
        role = template.free.pop(node)
        # The other constants start where a linear fit would move them, or failing that where they are.
        for others in (dict(vectors), {node: vectors[node]}):
            template.numbers[:] = start
            _fix(template, others, node, simple)
            refit = judge.fit(template)
            if refit.loss < noise * (1 + 40 / len(judge.sample)):
                simpler = judge.candidate(template, refit)
                if simpler and simpler.score < candidate.score - 1e-6:
                    return simpler
        template.free[node] = role
    return None


def squeezed(candidate: Candidate, judge: Judge) -> Iterator[Candidate]:
    """The smaller candidates that come of giving up one constant, whatever that costs in accuracy."""
    template = judge.template(candidate.formula)
    start = template.numbers.copy()
    for node, role in list(template.free.items()):
        del template.free[node]
        for simple in _structural_values(float(start[node]), role):
            template.numbers[:] = start
            template.numbers[node] = simple
            if (smaller := judge.candidate(template, judge.fit(template))) and smaller.size < candidate.size:
                yield smaller
        template.free[node] = role


def _fix(template: Template, vectors: dict[int, Array], node: int, value: float) -> None:
    """Set one constant. This moves and narrows the others, as in conditioning a Gaussian."""
    vector = vectors.pop(node)
    for other in vectors:
        share = vectors[other] @ vector / (vector @ vector)
        template.numbers[other] += share * (value - template.numbers[node])
        vectors[other] = vectors[other] - share * vector
    template.numbers[node] = value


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
    fitted = template.numbers.copy()
    rounding = judge.sample.floor * judge.sample.variance
    noise = max(fit.loss, rounding)
    vectors, free = template.uncertainty(), list(template.free)
    while vectors:
        options = {
            node: _rounding(float(template.numbers[node]), math.sqrt(noise * (vector @ vector)))
            for node, vector in vectors.items()
        }
        node = max(options, key=options.__getitem__)
        _fix(template, vectors, node, options[node][1])
    limit = fit.loss + noise * (1 + 4 * len(free)) / len(judge.sample) + rounding
    template.free.clear()
    # Strongly coupled constants defeat the linear reasoning above; they all keep as many digits as it takes.
    for digits in range(3, 18):
        if judge.fit(template).loss <= limit:
            break
        template.numbers[free] = [float(f"{value:.{digits}g}") for value in fitted[free]]
    return template.formula()


def _rounding(value: float, error: float) -> tuple[float, float]:
    """How striking the shortest decimal close enough to `value` is, and that decimal."""
    error = max(error, 1e-15 * abs(value))
    for digits in range(1, 17):
        rounded = float(f"{value:.{digits}g}")
        step = abs(value) * 10.0**-digits
        # A decimal far shorter than the precision is likely to be the true value, so it may lie further off.
        if abs(rounded - value) <= error * (2 if error < 0.1 * step else 1):
            return max(step / (error + 1e-300), 1 + error / (abs(value) + 1e-300)), rounded
    return 0.0, value
