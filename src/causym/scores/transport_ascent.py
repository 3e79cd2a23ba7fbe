"""L-BFGS on the dual of entropic transport, with the Sinkhorn update as its preconditioner."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from causym.scores.transport_kernel import Kernel, Plan
from causym.scores.transport_samples import Floats

HISTORY = 40
# A column moves at most 1 / DAMPING times as far as the Sinkhorn update would move it.
DAMPING = 0.001
# In units of ε. Column masses are exponential in the potential, so longer steps overshoot.
MAX_STEP = 10.0
# Smaller gains of the dual may be rounding errors.
DUAL_NOISE = 1e-6


def ascend(kernel: Kernel, potential: Floats) -> Iterator[Plan]:
    """Every plan tried on the way up the dual, without end."""
    weights = kernel.target.weights
    steps, mass_changes = np.empty((2, HISTORY, len(weights)))
    recorded = 0
    plan = kernel.plan(potential)
    yield plan
    while True:
        gradient = weights - plan.column_mass
        direction = _direction(gradient, _step_sizes(plan, weights), steps, mass_changes, recorded)
        slope = gradient @ direction
        length = MAX_STEP / max(np.abs(direction).max(), MAX_STEP)
        while True:
            trial = kernel.plan(plan.potential + length * direction)
            yield trial
            trial_slope = (weights - trial.column_mass) @ direction
            if trial_slope >= -slope / 2 or trial.dual > plan.dual + DUAL_NOISE:
                break
            length *= max(0.1, slope / (slope - trial_slope))
        # A step along which the slope hardly fell says nothing reliable about the curvature.
        if trial_slope < 0.999 * slope:
            steps[recorded % HISTORY] = length * direction
            mass_changes[recorded % HISTORY] = trial.column_mass - plan.column_mass
            recorded += 1
        plan = trial


def _step_sizes(plan: Plan, weights: Floats) -> Floats:
    """Factors on the gradient: Sinkhorn's for a column far from its weight, Newton's for one near it."""
    mass = np.maximum(plan.column_mass, 1e-6 * weights)
    excess = mass / weights - 1
    excess[excess == 0] = 1e-12
    sinkhorn = np.log1p(excess) / (excess * weights)
    return sinkhorn / np.clip(plan.curvature / mass + np.abs(excess), DAMPING, 1)


@njit(cache=True, fastmath=True, error_model="numpy")
def _direction(
    gradient: Floats, step_sizes: Floats, steps: Floats, mass_changes: Floats, recorded: int
) -> Floats:
    """The two-loop recursion over the ring buffers of the last steps and their effects."""
    direction = gradient.copy()
    remembered = min(recorded, HISTORY)
    curvatures, coefficients = np.empty(remembered), np.empty(remembered)
    for age in range(remembered):
        slot = (recorded - 1 - age) % HISTORY
        curvatures[age] = _dot(steps[slot], mass_changes[slot])
        coefficients[age] = _dot(steps[slot], direction) / curvatures[age]
        _add_multiple(direction, -coefficients[age], mass_changes[slot])
    for j in range(len(direction)):
        direction[j] *= step_sizes[j]
    for age in range(remembered - 1, -1, -1):
        slot = (recorded - 1 - age) % HISTORY
        correction = coefficients[age] - _dot(mass_changes[slot], direction) / curvatures[age]
        _add_multiple(direction, correction, steps[slot])
    return direction


@njit(cache=True, fastmath=True)
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@njit(cache=True, fastmath=True)
def _add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * vector[j]
