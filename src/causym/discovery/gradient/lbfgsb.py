"""L-BFGS-B with SciPy's default settings. It takes SciPy's steps, at a fraction of the cost per step."""

from collections.abc import Callable

import numpy as np

from causym.discovery.gradient.compiled import Floats
from causym.discovery.gradient.lanes import zeros
from causym.discovery.gradient.line_search import Trial, search_line
from causym.discovery.gradient.quasi_newton import (
    DIRECTION,
    GRADIENT,
    POINT,
    TARGET,
    new_model,
    propose,
    remember,
)

_EPSILON = float(np.finfo(float).eps)
_VALUE_TOLERANCE = 1e7 * _EPSILON
_GRADIENT_TOLERANCE = 1e-5
_MOST_EVALUATIONS = 15_000
_LONGEST_STEP = 1e10


def minimise(
    objective: Callable[[Floats, Floats], float], start: Floats, lower: Floats, upper: Floats
) -> Floats:
    """A local minimum within the bounds. `objective(point, gradient)` fills the gradient."""
    model, size = new_model(lower, upper), len(start)
    point, gradient, direction, target = (
        model.vectors[row, :size] for row in (POINT, GRADIENT, DIRECTION, TARGET)
    )
    trial_point, padded_gradient = np.zeros(size), zeros(1, size)
    trial_gradient = padded_gradient[0, :size]
    evaluations, pairs = 1, 0

    def probe(step: float) -> Trial:
        nonlocal evaluations
        evaluations += 1
        trial_point[:] = target if step == 1 else np.clip(point + step * direction, lower, upper)
        return Trial(step, objective(trial_point, trial_gradient), float(trial_gradient.dot(direction)))

    point[:] = np.clip(start, lower, upper)
    value = objective(point, gradient)
    while evaluations <= _MOST_EVALUATIONS:
        slope, longest, steepness = propose(model, pairs)
        if steepness <= _GRADIENT_TOLERANCE:
            break
        step, longest = 1.0, min(longest, _LONGEST_STEP)
        if evaluations == 1:  # nothing is known yet of the problem's scale
            step, longest = 1 / max(1.0, float(np.linalg.norm(direction))), 1.0
        trial = search_line(probe, Trial(0.0, value, slope), step, longest) if slope < 0 else None
        if trial is None:
            if not pairs:
                break
            pairs = 0
            model.pairs[:] = model.squares[:] = 0
            continue
        if trial.slope - slope > -_EPSILON * slope:
            remember(model, padded_gradient, trial.step, pairs)
            pairs += 1
        point[:], gradient[:] = trial_point, trial_gradient
        if value - trial.value <= _VALUE_TOLERANCE * max(abs(value), abs(trial.value), 1):
            break
        value = trial.value
    return point.copy()
