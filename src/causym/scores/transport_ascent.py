"""L-BFGS on the dual of entropic transport, with the Sinkhorn update as its preconditioner."""

from collections.abc import Generator, Iterator

import numpy as np

from causym.core.compiled import cached
from causym.scores.transport_kernel import Kernel, Plan
from causym.scores.transport_samples import Floats

HISTORY = 40
# A column moves at most 1 / DAMPING times as far as the Sinkhorn update would move it.
DAMPING = 0.001
# In units of ε. Column masses are exponential in the potential, so longer steps tend to overshoot.
MAX_FIRST_STEP = 10.0
# A step that keeps this share of the slope is too short, and the next try is GROWTH times as long.
FLAT = 0.9
GROWTH = 4.0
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
        length, trial = yield from _line_search(kernel, plan, direction)
        step, mass_change = length * direction, trial.column_mass - plan.column_mass
        # Only rounding makes the curvature negative, and it would turn later directions downhill.
        if step @ mass_change > 0:
            steps[recorded % HISTORY], mass_changes[recorded % HISTORY] = step, mass_change
            recorded += 1
        plan = trial


def _line_search(kernel: Kernel, plan: Plan, direction: Floats) -> Generator[Plan, None, tuple[float, Plan]]:
    """Yields the plans it tries, and returns the length and plan of a step that lowers the slope enough.

    The step may grow: the dual is flat for a long way before mass crosses between distant clusters.
    """
    weights = kernel.target.weights
    slope = float((weights - plan.column_mass) @ direction)
    length = MAX_FIRST_STEP / max(float(np.abs(direction).max()), MAX_FIRST_STEP)
    too_short, too_long = 0.0, np.inf
    while True:
        trial = kernel.plan(plan.potential + length * direction)
        yield trial
        trial_slope = float((weights - trial.column_mass) @ direction)
        if trial_slope < -slope / 2 and trial.dual < plan.dual + DUAL_NOISE:
            too_long = length
            share = 0.5 if too_short else max(0.1, slope / (slope - trial_slope))
            length = too_short + share * (too_long - too_short)
        elif trial_slope > FLAT * slope > 0 and length < 0.99 * too_long:
            too_short = length
            length = min(GROWTH * length, (length + too_long) / 2)
        else:
            return length, trial


def _step_sizes(plan: Plan, weights: Floats) -> Floats:
    """Factors on the gradient: Sinkhorn's for a column far from its weight, Newton's for one near it."""
    mass = np.maximum(plan.column_mass, 1e-6 * weights)
    excess = mass / weights - 1
    excess[excess == 0] = 1e-12
    sinkhorn = np.log1p(excess) / (excess * weights)
    return sinkhorn / np.clip(plan.curvature / mass + np.abs(excess), DAMPING, 1)


@cached(fastmath=True, error_model="numpy")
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


@cached(fastmath=True)
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@cached(fastmath=True)
def _add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * vector[j]
