"""Compiled loops of the constant fitter: values and derivatives of a tape, and variable projection.

A tape lists a tree's nodes, operands first. Row `i` of `code` is `(operator, left, right)`, and
`numbers[i]` is the value of a number. Arrays hold one node or one constant per row, and one observation
per column.
"""

import math

import numpy as np
from numpy.typing import NDArray

from causym.core.compiled import cached
from causym.formula.functions import LOG_FLOOR, Array

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

OPERATORS = (
    *("number", "variable", "add", "mul", "pow", "safe_pow", "whole_pow", "inv", "exp", "log", "safe_log"),
    *("sqrt", "safe_sqrt", "abs", "sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil", "round"),
    "gamma",
)
NUMBER, VARIABLE, ADD, MUL, POW, SAFE_POW, WHOLE_POW, INV, EXP, LOG, SAFE_LOG = range(11)
SQRT, SAFE_SQRT, ABS, SIN, COS, TAN, SINH, COSH, TANH, FLOOR, CEIL, ROUND, GAMMA = range(11, 24)

# A column is redundant if projection leaves less than this share of its length.
_REDUNDANT = 1e-11

_compiled = cached(error_model="numpy")


@_compiled
def _function(op: int, x: float) -> float:
    if op == EXP:
        return math.exp(x)
    if op == SIN:
        return math.sin(x)
    if op == COS:
        return math.cos(x)
    if op == TANH:
        # Exact to rounding away from zero, and much quicker than the library's tanh.
        return math.tanh(x) if abs(x) < 0.1 else 1 - 2 / (math.exp(2 * x) + 1)
    if op == LOG:
        return np.log(x)
    if op == SQRT:
        return np.sqrt(x)
    if op == ABS:
        return abs(x)
    if op == SAFE_LOG:
        return np.log(max(x, LOG_FLOOR))
    if op == SAFE_SQRT:
        return np.sqrt(max(x, 0.0))
    if op == TAN:
        return math.tan(x)
    if op == SINH:
        return math.sinh(x)
    if op == COSH:
        return math.cosh(x)
    if op == FLOOR:
        return np.floor(x)
    if op == CEIL:
        return np.ceil(x)
    return np.rint(x) if op == ROUND else math.gamma(x)


@_compiled
def _slope(op: int, x: float, value: float) -> float:
    if op == EXP:
        return value
    if op == SIN:
        return math.cos(x)
    if op == COS:
        return -math.sin(x)
    if op == TANH:
        return 1 - value * value
    if op in (LOG, SAFE_LOG):
        return 1 / x if op == LOG or x > LOG_FLOOR else 0.0
    if op in (SQRT, SAFE_SQRT):
        return 0.5 / value if value > 0 else 0.0
    if op == ABS:
        return math.copysign(1.0, x)
    if op == TAN:
        return 1 + value * value
    if op == SINH:
        return math.cosh(x)
    if op == COSH:
        return math.sinh(x)
    return (math.gamma(x + 1e-6) - math.gamma(x - 1e-6)) / 2e-6 if op == GAMMA else 0.0


@_compiled
def forward(code: Indices, numbers: Array, inputs: Array, wanted: Mask, values: Array) -> None:
    """Compute the `wanted` nodes."""
    rows = values.shape[1]
    for node in range(len(code)):
        if not wanted[node]:
            continue
        op, a, b = code[node, 0], code[node, 1], code[node, 2]
        out = values[node]
        if op == NUMBER:
            for i in range(rows):
                out[i] = numbers[node]
            continue
        left = inputs[a] if op == VARIABLE else values[a]
        right = values[b]
        if op == VARIABLE:
            for i in range(rows):
                out[i] = left[i]
        elif op == ADD:
            for i in range(rows):
                out[i] = left[i] + right[i]
        elif op == MUL:
            for i in range(rows):
                out[i] = left[i] * right[i]
        elif op == INV:
            for i in range(rows):
                out[i] = 1 / left[i]
        elif op == WHOLE_POW:
            for power in range(int(numbers[b]) - 1):
                so_far = out if power else left
                for i in range(rows):
                    out[i] = so_far[i] * left[i]
        elif op <= SAFE_POW:
            for i in range(rows):
                outside = op == SAFE_POW and left[i] < 0 and right[i] != np.floor(right[i])
                out[i] = 0.0 if outside else left[i] ** right[i]
        else:
            for i in range(rows):
                out[i] = _function(op, left[i])


@_compiled
def backward(
    code: Indices, numbers: Array, terms: Indices, wanted: Mask, values: Array, slopes: Array
) -> None:
    """The derivative of the sum of `terms`, each a (coefficient, body) pair, in each `wanted` node."""
    rows = values.shape[1]
    for term in range(len(terms)):
        coefficient, body = terms[term, 0], terms[term, 1]
        for i in range(rows):
            slopes[body, i] = numbers[coefficient]
            slopes[coefficient, i] = values[body, i]
    for node in range(len(code) - 1, -1, -1):
        op = code[node, 0]
        if op <= VARIABLE or not wanted[node]:
            continue
        own, value = slopes[node], values[node]
        for side in range(2 if op <= WHOLE_POW else 1):
            child = code[node, 1 + side]
            if not wanted[child]:
                continue
            out, this, other = slopes[child], values[child], values[code[node, 2 - side]]
            if op == ADD:
                for i in range(rows):
                    out[i] = own[i]
            elif op == MUL:
                for i in range(rows):
                    out[i] = own[i] * other[i]
            elif op == INV:
                for i in range(rows):
                    out[i] = -own[i] * value[i] * value[i]
            elif op > WHOLE_POW:
                for i in range(rows):
                    out[i] = own[i] * _slope(op, this[i], value[i])
            elif side == 0:
                for i in range(rows):
                    out[i] = own[i] * other[i] * value[i] / this[i] if this[i] != 0 else 0.0
            else:
                for i in range(rows):
                    out[i] = own[i] * value[i] * np.log(abs(other[i])) if other[i] != 0 else 0.0


@cached(fastmath={"reassoc", "contract"})
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_compiled
def _subtract(target: Array, scale: float, vector: Array) -> None:
    for i in range(len(target)):
        target[i] -= scale * vector[i]


@_compiled
def _extend(basis: Array, triangle: Array, index: int, column: Array) -> None:
    """One step of modified Gram-Schmidt. A redundant column gets a zero vector and a zero pivot."""
    vector = basis[index]
    for i in range(len(vector)):
        vector[i] = column[i]
    before = _dot(vector, vector)
    for earlier in range(index):
        triangle[earlier, index] = _dot(basis[earlier], vector)
        _subtract(vector, triangle[earlier, index], basis[earlier])
    after = _dot(vector, vector)
    redundant = after <= _REDUNDANT**2 * before < np.inf
    triangle[index, index] = 0.0 if redundant else np.sqrt(after)
    scale = 0.0 if redundant else 1 / triangle[index, index]
    for i in range(len(vector)):
        vector[i] *= scale


@_compiled
def _least_squares(basis: Array, triangle: Array, count: int, residual: Array) -> Array:
    """The coefficients of the first `count` columns. Their fit is taken out of `residual`."""
    solution = np.empty(count)
    for j in range(count):
        solution[j] = _dot(basis[j], residual)
        _subtract(residual, solution[j], basis[j])
    for j in range(count - 1, -1, -1):
        for later in range(j + 1, count):
            solution[j] -= triangle[j, later] * solution[later]
        solution[j] = solution[j] / triangle[j, j] if triangle[j, j] != 0 else 0.0
    return solution


@_compiled
def _damped_step(triangle: Array, gradient: Array, linear: int, damping: float) -> Array:
    """Marquardt's step in the constants after the first `linear`, by QR of the stacked system."""
    count = len(triangle) - linear
    basis, small = np.empty((count, 2 * count)), np.empty((count, count))
    column, target = np.empty(2 * count), np.empty(2 * count)
    for j in range(count):
        needed = triangle[linear + j, linear + j] != 0  # a redundant constant stays where it is
        for i in range(count):
            column[i], column[count + i] = needed * triangle[linear + i, linear + j], 0.0
        column[count + j] = np.sqrt(damping * _dot(column, column))
        _extend(basis, small, j, column)
        target[j], target[count + j] = gradient[linear + j], 0.0
    return _least_squares(basis, small, count, target)


@_compiled
def minimise(
    code: Indices,
    numbers: Array,
    terms: Indices,
    free: Indices,
    linear: int,
    inputs: Array,
    target: Array,
    iterations: int,
    tolerance: float,
    triangle: Array,
) -> tuple[float, float, int]:
    """Fit the numbers at the nodes `free`, whose first `linear` are the coefficients of the first terms.

    Updates `numbers`, leaves the R of the Jacobian's QR in `triangle`, and returns the mean squared error,
    its leave-one-out estimate and the number of evaluations.
    """
    nodes, rows, count = len(code), len(target), len(free)
    values, slopes, basis = np.empty((nodes, rows)), np.empty((nodes, rows)), np.empty((count, rows))
    residual, gradient, trial = np.empty(rows), np.empty(count), np.empty(nodes)
    moving, everything = np.empty(nodes, np.bool_), np.empty(nodes, np.bool_)
    for node in range(nodes):
        op = code[node, 0]
        everything[node], trial[node] = True, numbers[node]
        moving[node] = op > VARIABLE and (moving[code[node, 1]] or moving[code[node, 2]])
        for j in range(linear, count):
            moving[node] |= free[j] == node
    scratch = np.empty((count, count))
    best, left_out, damping, evaluations, failures = np.inf, np.inf, 1e-2, 0, 0
    while True:
        forward(code, trial, inputs, moving if evaluations else everything, values)
        evaluations += 1
        for i in range(rows):
            residual[i] = target[i]
        for term in range(len(terms)):
            if term < linear:
                _extend(basis, scratch, term, values[terms[term, 1]])
            else:
                _subtract(residual, trial[terms[term, 0]], values[terms[term, 1]])
        coefficients = _least_squares(basis, scratch, linear, residual)
        loss = _dot(residual, residual) / rows
        if loss < best:
            for j in range(count):
                numbers[free[j]] = coefficients[j] if j < linear else trial[free[j]]
            backward(code, numbers, terms, moving, values, slopes)
            for j in range(count):
                if j >= linear:
                    _extend(basis, scratch, j, slopes[free[j]])
                gradient[j] = _dot(basis[j], residual)
                for i in range(j + 1):
                    triangle[i, j] = scratch[i, j]
            left_out = _left_out_loss(basis, residual)
            stalled = best - loss < tolerance * loss
            if _dot(gradient, gradient) <= tolerance * loss * rows or (stalled and failures):
                return loss, left_out, evaluations
            best, damping = loss, damping * (1e-4 if stalled else 0.1)
        else:
            failures += 1
            at_rounding = loss < np.inf and best < 1e-29 * _dot(target, target) / rows
            if best == np.inf or damping > 1e4 or at_rounding:
                return best, left_out, evaluations
            damping = max(damping * 20, 1e-9)
        if evaluations >= iterations:
            return best, left_out, evaluations
        step = _damped_step(triangle, gradient, linear, damping)
        for j in range(linear, count):
            trial[free[j]] = numbers[free[j]] + step[j - linear]


@_compiled
def _left_out_loss(basis: Array, residual: Array) -> float:
    """The mean squared error of predicting each row from the others, to first order."""
    slack = np.empty(len(residual))
    for i in range(len(slack)):
        slack[i] = 1.0
    for j in range(len(basis)):
        for i in range(len(slack)):
            slack[i] -= basis[j, i] * basis[j, i]
    for i in range(len(slack)):
        slack[i] = residual[i] / max(slack[i], 1e-4)
    return _dot(slack, slack) / len(slack)
