"""Entropic optimal transport between centred clouds, with bounds on the error."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from causym.core.errors import ConvergenceError
from causym.scores.transport_kernel import Kernel, Plan, Singles
from causym.scores.transport_samples import Cloud, Floats

COOLING = 4.0
START = 50.0
COARSE_MISMATCH = 0.01
HISTORY = 20
DAMPING = 0.05
MAX_STEP = 10.0


def self_transport(cloud: Cloud, epsilon: float, cache: Singles) -> float:
    """OT(a, a). The symmetric averaged update halves the error at each step, whatever the cloud."""
    kernel = Kernel(cloud, cloud, epsilon, cache)
    potential = -cloud.squared_norms / epsilon
    for _ in range(50):
        plan = kernel.plan(potential)
        residual = potential + plan.log_sums
        if cloud.weights @ residual**2 < 1e-6:
            return 2 * cloud.variance + epsilon * plan.dual
        potential = potential - residual / 2
    raise ConvergenceError("the transport of a sample to itself did not converge")


def cross_transport(
    source: Cloud,
    target: Cloud,
    epsilon: float,
    cache: Singles,
    allowed_error: Callable[[float], float],
    max_iterations: int,
) -> float:
    """A lower bound on OT(a, b) that is within `allowed_error(bound)` of an upper bound."""
    variances = source.variance + target.variance
    max_information = min(source.entropy, target.entropy)
    reach = np.sqrt(source.squared_norms.max()) * np.sqrt(target.squared_norms.max())
    temperature = epsilon
    while temperature * START < reach:
        temperature *= COOLING
    potential = -np.sqrt(source.variance / target.variance) * target.squared_norms
    iterations = 0
    while True:
        kernel = Kernel(source, target, temperature, cache)
        bias = (temperature - epsilon) * max_information
        for plan in _ascend(kernel, potential / temperature):
            iterations += 1
            lower = variances + temperature * plan.dual - bias
            allowed = allowed_error(lower)
            mismatch = np.abs(plan.column_mass - target.weights).sum() / 2
            if bias > allowed / 10:
                if mismatch < COARSE_MISMATCH:
                    break
            elif (
                mismatch * reach_mean(source, target) < allowed
                and bias + temperature * _duality_gap(kernel, plan) <= allowed
            ):
                return lower
            if iterations >= max_iterations:
                raise ConvergenceError(
                    f"the Sinkhorn divergence did not converge in {max_iterations} iterations"
                )
        potential = plan.potential * temperature
        temperature /= COOLING


def reach_mean(source: Cloud, target: Cloud) -> float:
    return 2 * np.sqrt(source.variance * target.variance)


def _ascend(kernel: Kernel, potential: Floats) -> Iterator[Plan]:
    """Every plan that L-BFGS tries on its way up the dual."""
    weights = kernel.target.weights
    history: deque[tuple[Floats, Floats]] = deque(maxlen=HISTORY)
    plan = kernel.plan(potential)
    yield plan
    while True:
        gradient = weights - plan.column_mass
        direction = _direction(gradient, _step_sizes(plan, weights), history)
        slope = gradient @ direction
        length = min(1.0, MAX_STEP / max(np.abs(direction).max(), 1e-300))
        while True:
            trial = kernel.plan(plan.potential + length * direction)
            yield trial
            trial_slope = (weights - trial.column_mass) @ direction
            if trial_slope >= -0.5 * slope or trial.dual > plan.dual + 1e-6:
                break
            length *= max(0.1, slope / (slope - trial_slope))
        if trial_slope < 0.999 * slope:
            history.append((length * direction, trial.column_mass - plan.column_mass))
        plan = trial


def _step_sizes(plan: Plan, weights: Floats) -> Floats:
    mass = np.maximum(plan.column_mass, 1e-6 * weights)
    excess = mass / weights - 1
    excess[excess == 0] = 1e-12
    sinkhorn = np.log1p(excess) / (excess * weights)
    return sinkhorn / np.clip(plan.curvature / mass + np.abs(excess), DAMPING, 1)


def _direction(gradient: Floats, step_sizes: Floats, history: deque[tuple[Floats, Floats]]) -> Floats:
    direction = gradient.copy()
    terms = []
    for step, change in reversed(history):
        curvature = step @ change
        coefficient = step @ direction / curvature
        direction -= coefficient * change
        terms.append((step, change, curvature, coefficient))
    direction *= step_sizes
    for step, change, curvature, coefficient in reversed(terms):
        direction += (coefficient - change @ direction / curvature) * step
    return direction


def _duality_gap(kernel: Kernel, plan: Plan) -> float:
    """How far the dual can be below the optimum, in units of ε."""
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
