"""Entropic optimal transport between centred clouds, with bounds on the error."""

from collections.abc import Callable
from itertools import count

import numpy as np

from causym.core.errors import ConvergenceError
from causym.scores.transport_ascent import ascend
from causym.scores.transport_kernel import Entries, Kernel, Plan
from causym.scores.transport_samples import Cloud, Floats

# The first temperature is the lowest at which no inner product exceeds this many temperatures.
START_RANGE = 50.0
COOLING = 4.0
# A stage that only prepares the next one ends when this share of the mass is misplaced.
ROUGH_MISMATCH = 0.002
# A stage above ε may be the last if it is off by no more than this share of the allowed error.
BIAS_SHARE = 0.25
# Rough stages merge source points that lie within this many blur radii.
CELL_RADII = 1.5

SELF_ITERATIONS = 50
# The mean squared residual, which is about the error of a self-term in units of ε.
SELF_TOLERANCE = 1e-5
# Steps multiply the error by 1 - step (1 + λ) for λ in [0, 1]; this pair keeps the product small for all λ.
SELF_STEPS = 0.55, 0.7


def self_transport(cloud: Cloud, epsilon: float, cache: Entries) -> float:
    """OT(a, a) by the symmetric averaged update, which needs a handful of steps whatever the cloud."""
    if len(cloud) == 1:
        return 0.0
    kernel = Kernel(cloud, cloud, epsilon, cache)
    potential = -cloud.squared_norms / epsilon
    for step in range(SELF_ITERATIONS):
        plan = kernel.plan(potential)
        residual = potential + plan.log_sums
        residual -= cloud.weights @ residual
        if cloud.weights @ residual**2 < SELF_TOLERANCE:
            return 2 * cloud.variance + epsilon * plan.dual
        potential = potential - residual * SELF_STEPS[step % 2]
    raise ConvergenceError("the transport of a sample to itself did not converge")


def cross_transport(
    source: Cloud,
    target: Cloud,
    epsilon: float,
    cache: Entries,
    allowed_error: Callable[[float], float],
    max_iterations: int,
) -> float:
    """A lower bound on OT(a, b) that is within `allowed_error(bound)` of an upper bound.

    The regularisation cools to ε in stages. A temperature T overstates OT by at most T - ε times the
    smaller entropy, so clouds that are far apart are done long before T reaches ε.
    """
    variances = source.variance + target.variance
    # No plan gains more than this over the independent one, by the Cauchy-Schwarz inequality.
    max_gain = 2 * float(np.sqrt(source.variance) * np.sqrt(target.variance))
    temperature = epsilon
    while temperature * START_RANGE < source.radius * target.radius:
        temperature *= COOLING
    potential = _radial_potential(source, target)
    estimate = variances - max_gain
    iterations = count(1)
    while True:
        bias = (temperature - epsilon) * min(source.entropy, target.entropy)
        rough = bias > BIAS_SHARE * allowed_error(estimate)
        rows = source.coarsened(_cell_width(source, target, temperature)) if rough else source
        kernel = Kernel(rows, target, temperature, cache)
        for plan in ascend(kernel, potential / temperature):
            estimate = variances + temperature * plan.dual - bias
            allowed = allowed_error(estimate)
            mismatch = np.abs(plan.column_mass - target.weights).sum() / 2
            # The gap costs a pass over the kernel, so it waits until the mismatch makes success likely.
            promising = not rough and mismatch * max_gain < allowed
            if promising and bias + temperature * _duality_gap(kernel, plan) <= allowed:
                return estimate
            if next(iterations) >= max_iterations:
                raise ConvergenceError(
                    f"the Sinkhorn divergence did not converge in {max_iterations} iterations"
                )
            if mismatch < ROUGH_MISMATCH and (rough or bias > allowed / 2):
                break
        potential = plan.potential * temperature
        temperature /= COOLING


def _radial_potential(source: Cloud, target: Cloud) -> Floats:
    """The potential of the map that keeps directions and matches the quantiles of the norms."""
    source_order, order = np.argsort(source.squared_norms), np.argsort(target.squared_norms)
    weights = target.weights[order]
    images = np.interp(
        np.cumsum(weights) - weights / 2,
        np.cumsum(source.weights[source_order]),
        np.sqrt(source.squared_norms[source_order]),
    )
    potential = np.empty(len(target))
    potential[order] = -2 * np.cumsum(images * np.diff(np.sqrt(target.squared_norms[order]), prepend=0))
    return potential


def _cell_width(source: Cloud, target: Cloud, temperature: float) -> float:
    """The grid on which a rough stage merges the source. Any width serves for a single point."""
    stretch = np.sqrt(source.variance / target.variance)
    return CELL_RADII * float(np.sqrt(temperature * stretch)) or 1.0


def _duality_gap(kernel: Kernel, plan: Plan) -> float:
    """How far the dual can be below the optimum, in units of ε.

    Scaling down the overfull columns and spreading the freed mass over the others gives a feasible plan,
    whose objective is an upper bound.
    """
    source, target = kernel.source, kernel.target
    lacking = np.maximum(target.weights - plan.column_mass, 0)
    kept = target.weights / np.maximum(plan.column_mass, target.weights)
    freed = kernel.row_mass(plan, 1 - kept)
    moved = lacking.sum()
    if moved == 0 or not freed.any():
        return 0.0
    freed, lacking = freed / freed.sum(), lacking / moved
    slack = (
        freed @ plan.log_sums
        - lacking @ plan.potential
        - 2 / kernel.epsilon * (freed @ source.points) @ (lacking @ target.points)
    )
    information = _relative_entropy(freed, source.weights) + _relative_entropy(lacking, target.weights)
    return float(moved * (slack + information + 1) + (plan.column_mass * kept) @ np.log(kept))


def _relative_entropy(shares: Floats, weights: Floats) -> float:
    held = shares > 0
    return float(shares[held] @ np.log(shares[held] / weights[held]))
