"""The line search of Moré and Thuente, with the tolerances of L-BFGS-B."""

import math
from collections.abc import Callable
from typing import NamedTuple

_DECREASE, _CURVATURE, _NARROW = 1e-3, 0.9, 0.1
_LEAST_GROWTH, _MOST_GROWTH = 1.1, 4.0
_SHRINK = 0.66
_MOST_TRIALS = 20


class Trial(NamedTuple):
    step: float
    value: float
    slope: float

    def tilted(self, slope: float) -> "Trial":
        return Trial(self.step, self.value - slope * self.step, self.slope - slope)


def search_line(probe: Callable[[float], Trial], start: Trial, step: float, longest: float) -> Trial | None:
    """A step that meets the strong Wolfe conditions or cannot be bettered. It is the last one probed."""
    required = _DECREASE * start.slope
    best = other = start
    bracketed, passed_minimum = False, False
    width, earlier_width = longest, 2 * longest
    low, high = 0.0, (1 + _MOST_GROWTH) * step
    for _ in range(_MOST_TRIALS):
        trial = probe(step)
        if not (math.isfinite(trial.value) and math.isfinite(trial.slope)):
            step = best.step + (step - best.step) / 10
            continue
        decreased = trial.value <= start.value + required * step
        wolfe = decreased and abs(trial.slope) <= -_CURVATURE * start.slope
        exhausted = bracketed and _exhausted(step, low, high)
        if wolfe or exhausted or (step == longest and decreased and trial.slope <= required):
            return trial

        passed_minimum |= decreased and trial.slope >= 0
        tilt = required if not (passed_minimum or decreased) and trial.value <= best.value else 0.0
        try:
            step = _next_step(best.tilted(tilt), other.tilted(tilt), trial.tilted(tilt), bracketed, low, high)
        except ZeroDivisionError:  # rounding has made two trials alike
            return None
        if trial.tilted(tilt).value > best.tilted(tilt).value:
            other, bracketed = trial, True
        elif (trial.slope - tilt) * (best.slope - tilt) < 0:
            best, other, bracketed = trial, best, True
        else:
            best = trial

        if bracketed:
            if abs(other.step - best.step) >= _SHRINK * earlier_width:
                step = (best.step + other.step) / 2
            width, earlier_width = abs(other.step - best.step), width
            low, high = sorted((best.step, other.step))
        else:
            low, high = step + _LEAST_GROWTH * (step - best.step), step + _MOST_GROWTH * (step - best.step)
        step = min(max(step, 0.0), longest)
        if bracketed and _exhausted(step, low, high):
            step = best.step
    return None


def _exhausted(step: float, low: float, high: float) -> bool:
    return not low < step < high or high - low <= _NARROW * high


def _next_step(best: Trial, other: Trial, trial: Trial, bracketed: bool, low: float, high: float) -> float:
    """The paper's four cases: a higher value, a turned slope, a flatter slope, a steeper slope."""
    span = trial.step - best.step
    limit = high if span > 0 else low

    def distance(step: float) -> float:
        return abs(step - trial.step)

    if trial.value > best.value:
        cubic = _cubic_minimum(best, trial, limit)
        quadratic = best.step + span * best.slope / ((best.value - trial.value) / span + best.slope) / 2
        return cubic if abs(cubic - best.step) < abs(quadratic - best.step) else (cubic + quadratic) / 2
    turned = trial.slope * best.slope < 0
    if not turned and abs(trial.slope) >= abs(best.slope):
        return _cubic_minimum(trial, other, limit) if bracketed else limit

    cubic = _cubic_minimum(trial, best, limit)
    secant = trial.step - span * trial.slope / (trial.slope - best.slope)
    if turned:
        return max(secant, cubic, key=distance)
    if (cubic - trial.step) * span <= 0:
        cubic = limit
    if bracketed:
        return min(secant, cubic, trial.step + _SHRINK * (other.step - trial.step), key=distance)
    return min(max(max(secant, cubic, key=distance), low), high)


def _cubic_minimum(near: Trial, far: Trial, if_none: float) -> float:
    """Where the cubic through two trials has its local minimum."""
    span = far.step - near.step
    bend = 3 * (near.value - far.value) / span + near.slope + far.slope
    scale = max(abs(bend), abs(near.slope), abs(far.slope))
    discriminant = (bend / scale) ** 2 - (near.slope / scale) * (far.slope / scale)
    if discriminant <= 0:
        return if_none
    root = math.copysign(scale * math.sqrt(discriminant), span)
    return near.step + span * (root - near.slope + bend) / (2 * root - near.slope + far.slope)
