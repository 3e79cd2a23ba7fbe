"""Bounds of a formula over a box of inputs, and whether it has a pole there."""

import math
from collections.abc import Callable, Container, Mapping
from typing import Any

from causym.formula.functions import UNARY, Array
from causym.formula.tree import Formula

Interval = tuple[float, float]
Box = Mapping[str, Interval]

_MAX_SPLITS = 14
_MAX_BOXES = 150


class _Undefined(ArithmeticError):
    """Interval arithmetic cannot rule out a pole, or a value outside a function's domain, in `node`."""

    def __init__(self, node: Formula) -> None:
        self.node = node


def bounds(formula: Formula, box: Box, safe: Container[str] = ()) -> Interval | None:
    """An interval that holds every value of the formula on the box, or None if none can be shown finite.

    "sqrt" and "pow" count as their safe forms if they are in `safe`. The floor of `safe_log` counts as a
    pole. Interval arithmetic is loose where a variable appears twice, so a doubtful box is halved a limited
    number of times.
    """
    low, high = math.inf, -math.inf
    pending = [(box, 0)]
    for _ in range(_MAX_BOXES):
        part, splits = pending.pop()
        try:
            below, above = _interval(formula, part, safe)
            low, high = min(low, below), max(high, above)
        except _Undefined as doubt:
            uses = [node.name for node in doubt.node.walk() if node.op == "variable"]
            repeated = [name for name in dict.fromkeys(uses) if uses.count(name) > 1]
            if not repeated or splits == _MAX_SPLITS:
                return None
            name = repeated[splits % len(repeated)]
            start, end = part[name]
            middle = (start + end) / 2
            pending += [({**part, name: half}, splits + 1) for half in ((start, middle), (middle, end))]
        if not pending:
            return low, high
    return None


def _interval(formula: Formula, box: Box, safe: Container[str]) -> Interval:
    op = formula.op
    if op == "number":
        return formula.value, formula.value
    if op == "variable":
        return box[formula.name]
    parts = [_interval(arg, box, safe) for arg in formula.args]
    low, high = parts[0]
    if low < 0 and op.endswith(("sqrt", "pow")) and (op in safe or op.startswith("safe_")):
        fractional = len(parts) == 1 or (parts[1][0] == parts[1][1] and parts[1][0] % 1 != 0)
        low, high = (0.0, max(high, 0.0)) if fractional else (low, high)
    try:
        if op == "add":
            for below, above in parts[1:]:
                low, high = low + below, high + above
        elif op == "mul":
            for below, above in parts[1:]:
                corners = (low * below, low * above, high * below, high * above)
                low, high = min(corners), max(corners)
        elif len(parts) == 2:
            low, high = _power((low, high), parts[1])
        else:
            low, high = _function(op, low, high)
    except (ArithmeticError, ValueError):
        raise _Undefined(formula) from None
    if not math.isfinite(high - low):
        raise _Undefined(formula)
    return low, high


def _power(base: Interval, exponent: Interval) -> Interval:
    corners = [math.pow(x, p) for x in base for p in exponent]
    if base[0] < 0 and exponent[0] != exponent[1]:
        raise ValueError
    if base[0] < 0 < base[1]:
        corners.append(math.pow(0, exponent[0]))
    return min(corners), max(corners)


def _reaches(low: float, high: float, point: float, period: float) -> bool:
    return point + period * math.ceil((low - point) / period) <= high


def _function(op: str, low: float, high: float) -> Interval:
    """The least and greatest of the function at the ends and at the turning points between them."""
    op = op.removeprefix("safe_")
    pole = (
        (op == "inv" and low <= 0 <= high)
        or (op == "tan" and _reaches(low, high, math.pi / 2, math.pi))
        or (op == "gamma" and low <= 0)
    )
    if pole:
        raise ValueError
    if op == "inv":
        return 1 / high, 1 / low
    function: Callable[[Any], Any] = getattr(math, op, None) or UNARY[op]
    values = [float(function(low)), float(function(high))]
    if op in ("sin", "cos"):
        crest = math.pi / 2 if op == "sin" else 0.0
        values += [
            top for top, at in ((1, crest), (-1, crest + math.pi)) if _reaches(low, high, at, math.tau)
        ]
    elif op in ("abs", "cosh", "gamma"):
        lowest = 1.4616321449683623 if op == "gamma" else 0.0
        values.append(float(function(min(max(lowest, low), high))))
    return min(values), max(values)


def widened(values: Array, share: float) -> Interval:
    """The range of the values, with a share of it on each side that stops short of a change of sign."""
    low, high = float(values.min()), float(values.max())
    margin = share * (high - low)
    return (
        low - (min(margin, low / 2) if low >= 0 else margin),
        high + (min(margin, -high / 2) if high <= 0 else margin),
    )
