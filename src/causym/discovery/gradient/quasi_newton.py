"""The quadratic model of L-BFGS-B, and its minimum within bounds.

The model's Hessian is θ(I - Pᵀ N⁻¹ P). P stacks the last changes of the gradient, Y, on the last steps, S.
N is [[-θD, Lᵀ], [L, SSᵀ]], where D and L are the diagonal of SYᵀ and its entries with the newer step.
Vectors are matrices of one row, padded with variables that are fixed at zero.
"""

import math
from typing import NamedTuple

import numpy as np

from causym.discovery.gradient.compiled import Floats, Ints, inner_kernel, kernel
from causym.discovery.gradient.lanes import LANES, entry, if_greater, load, spread, store, total, zeros
from causym.discovery.gradient.matrices import add_inner_products, multiply

MEMORY = 10
_SIZE = 2 * MEMORY
_EPSILON = float(np.finfo(float).eps)
# Rows of `Model.vectors`.
LOWER, UPPER, POINT, GRADIENT, DIRECTION, TARGET, _CORNER, _FREE, _TIMES = range(9)
_SPARE = 9


class Model(NamedTuple):
    vectors: Floats
    pairs: Floats
    # PPᵀ over all variables, and over the free ones; then room to factorise.
    squares: Floats
    short: Floats
    heap: Ints


def new_model(lower: Floats, upper: Floats) -> Model:
    vectors = zeros(_SPARE + 4, len(lower))
    vectors[LOWER, : len(lower)], vectors[UPPER, : len(upper)] = lower, upper
    small = np.zeros((3, _SIZE, _SIZE)), np.zeros((4, _SIZE))
    return Model(vectors, zeros(_SIZE, len(lower)), *small, np.zeros(len(lower), np.int64))


@kernel
def remember(model: Model, gradient: Floats, step: float, count: int) -> None:
    """Store the step just taken along `DIRECTION` as pair number `count`, and its end's `gradient`."""
    vectors, pairs, products, slot = model.vectors, model.pairs, model.short, count % MEMORY
    for i in range(0, vectors.shape[1], LANES):
        change, move = load(gradient, 0, i) - load(vectors, GRADIENT, i), step * load(vectors, DIRECTION, i)
        for half, value in ((0, change), (1, move)):
            store(pairs, slot + half * MEMORY, i, value)
            store(vectors, _SPARE + half, i, value)
            store(vectors, _SPARE + 2 + half, i, value * load(vectors, _FREE, i))
    _project(pairs, vectors[_SPARE:], products)
    for row in range(4):
        square, index = model.squares[row // 2], slot + row % 2 * MEMORY
        for other in range(_SIZE):
            square[index, other] = square[other, index] = products[row, other]


@kernel
def propose(model: Model, count: int) -> tuple[float, float, float]:
    """Fill `TARGET` and the `DIRECTION` to it, from the `count` pairs remembered so far.

    Returns the slope in that direction, which is not negative if the model has broken down; the longest
    step within the bounds; and the largest component of the projected gradient at `POINT`.
    """
    vectors, newest, theta = model.vectors, (count - 1) % MEMORY, 1.0
    if count:
        theta = model.squares[0, newest, newest] / model.squares[0, newest, newest + MEMORY]
    slope, longest, steepness = 0.0, math.inf, 0.0
    if _factorise(model.squares, theta, count, 0.0):
        _find_corner(model, theta)
        if _factorise(model.squares, theta, count, 1.0):
            _find_newton_step(model, theta)
            slope = _aim(vectors, 1.0)
            if slope > 0:  # projecting the step has spoilt it, so stop at the first bound instead
                slope = _aim(vectors, min(1.0, _room(vectors, np.intp(_CORNER), np.intp(_SPARE))))
            longest = max(1.0, _room(vectors, np.intp(POINT), np.intp(DIRECTION)))
    for i in range(vectors.shape[1]):
        point, gradient = entry(vectors, POINT, i), entry(vectors, GRADIENT, i)
        projected = min(max(gradient, point - entry(vectors, UPPER, i)), point - entry(vectors, LOWER, i))
        steepness = max(steepness, abs(projected))
    return slope, longest, steepness


@inner_kernel
def _find_corner(model: Model, theta: float) -> None:
    """The Cauchy point: the model's first minimum down the gradient, on a path that bends at each bound.

    Leaves N⁻¹P(corner - point) in `short[1]`, and marks the variables that are not at a bound as free.
    """
    vectors, pairs, short, heap = model.vectors, model.pairs, model.short, model.heap
    length, waiting = 0.0, 0
    for i in range(vectors.shape[1]):
        point, gradient = entry(vectors, POINT, i), entry(vectors, GRADIENT, i)
        below, above = point - entry(vectors, LOWER, i), entry(vectors, UPPER, i) - point
        free = not ((below <= 0 and gradient >= 0) or (above <= 0 and gradient <= 0))
        if free != entry(vectors, _FREE, i):
            _toggle_free(model, i)
        vectors[_CORNER, i], vectors[_SPARE, i] = point, -gradient * free
        length += gradient * gradient * free
        time = vectors[_TIMES, i] = (below if gradient > 0 else above) / abs(gradient)
        if free and time < math.inf:
            heap[waiting] = i
            waiting += 1
    for place in range(waiting // 2 - 1, -1, -1):
        _sift_down(heap, waiting, place, vectors[_TIMES])

    velocity, offset, column, solved = short[0], short[1], short[2], short[3]
    _project(pairs, vectors[_SPARE:], short[:1])
    for k in range(_SIZE):
        offset[k] = 0.0
    slope, curvature = -length, theta * (length - _solve(model.squares[2], velocity, solved))
    least_curvature, elapsed = _EPSILON * curvature, 0.0
    while waiting and vectors[_TIMES, heap[0]] - elapsed <= -slope / curvature:
        i, waiting = heap[0], waiting - 1
        heap[0] = heap[waiting]
        _sift_down(heap, waiting, np.intp(0), vectors[_TIMES])
        gradient, interval, elapsed = vectors[GRADIENT, i], vectors[_TIMES, i] - elapsed, vectors[_TIMES, i]
        vectors[_CORNER, i], vectors[_SPARE, i] = vectors[LOWER if gradient > 0 else UPPER, i], 0.0
        _toggle_free(model, i)
        for k in range(_SIZE):
            column[k] = pairs[k, i]
        own = _solve(model.squares[2], column, solved)
        slope += interval * curvature + gradient * gradient * (1 - theta * elapsed)
        curvature -= theta * gradient * gradient * (1 + own)
        for k in range(_SIZE):
            offset[k] += interval * velocity[k]
            slope -= theta * gradient * solved[k] * offset[k]
            curvature -= 2 * theta * gradient * solved[k] * velocity[k]
            velocity[k] += gradient * column[k]
        curvature = max(curvature, least_curvature)

    interval = -slope / curvature if slope < 0 < curvature else 0.0
    for i in range(0, vectors.shape[1], LANES):
        store(
            vectors, _CORNER, i, load(vectors, _CORNER, i) + (elapsed + interval) * load(vectors, _SPARE, i)
        )
    for k in range(_SIZE):
        offset[k] += interval * velocity[k]
    _solve(model.squares[2], offset, offset)


@inner_kernel
def _find_newton_step(model: Model, theta: float) -> None:
    """The step from the corner to the model's minimum over the free variables, by Woodbury's identity."""
    vectors, pairs, short = model.vectors, model.pairs, model.short
    multiply(short[1:2], pairs, vectors[_SPARE:])
    for i in range(0, vectors.shape[1], LANES):
        moved = load(vectors, _CORNER, i) - load(vectors, POINT, i)
        descent = load(vectors, _SPARE, i) - moved - load(vectors, GRADIENT, i) * (1 / theta)
        store(vectors, _SPARE, i, descent * load(vectors, _FREE, i))
    _project(pairs, vectors[_SPARE:], short[:1])
    _solve(model.squares[2], short[0], short[0])
    multiply(short[:1], pairs, vectors[_SPARE + 1 :])
    for i in range(0, vectors.shape[1], LANES):
        correction = load(vectors, _SPARE + 1, i) * load(vectors, _FREE, i)
        store(vectors, _SPARE, i, load(vectors, _SPARE, i) + correction)


@inner_kernel
def _aim(vectors: Floats, share: float) -> float:
    """Aim at the corner plus a share of the Newton step, clipped to the bounds. Returns the slope."""
    slope = spread(0.0)
    for i in range(0, vectors.shape[1], LANES):
        target = load(vectors, _CORNER, i) + share * load(vectors, _SPARE, i)
        lower, upper = load(vectors, LOWER, i), load(vectors, UPPER, i)
        target = if_greater(lower, target, lower, if_greater(target, upper, upper, target))
        store(vectors, TARGET, i, target)
        store(vectors, DIRECTION, i, target - load(vectors, POINT, i))
        slope += load(vectors, DIRECTION, i) * load(vectors, GRADIENT, i)
    return total(slope)


@inner_kernel
def _room(vectors: Floats, start: int, direction: int) -> float:
    """The longest step within the bounds, from one row of `vectors` along another."""
    longest = math.inf
    for i in range(vectors.shape[1]):
        move = entry(vectors, direction, i)
        gap = abs(entry(vectors, UPPER if move > 0 else LOWER, i) - entry(vectors, start, i))
        if gap < longest * abs(move):
            longest = gap / abs(move)
    return longest


@inner_kernel
def _project(pairs: Floats, vectors: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for k in range(_SIZE):
            out[row, k] = 0.0
    add_inner_products(vectors, pairs, out)


@inner_kernel
def _toggle_free(model: Model, i: int) -> None:
    sign = 1 - 2 * model.vectors[_FREE, i]
    model.vectors[_FREE, i] += sign
    for row in range(_SIZE):
        factor = sign * entry(model.pairs, row, i)
        for other in range(row + 1):
            model.squares[1, row, other] += factor * entry(model.pairs, other, i)


@inner_kernel
def _factorise(squares: Floats, theta: float, count: int, free_share: float) -> bool:
    """N, less `free_share` of the free variables' PPᵀ, as LDLᵀ. Both are quasi-definite, so need no pivoting.

    Only the lower triangles are read. The factor keeps LD in its upper one. False if a sign is wrong.
    """
    factor = squares[2]
    for row in range(_SIZE):
        for other in range(row + 1):
            value = squares[0, row, other]
            if row < MEMORY:
                value = -theta * squares[0, row + MEMORY, row] if other == row else 0.0
            elif other < MEMORY and (row - count) % MEMORY <= (other - count) % MEMORY:
                value = 0.0
            value -= free_share * squares[1, row, other]
            for k in range(other):
                value -= entry(factor, k, row) * entry(factor, other, k)
            factor[other, row] = value
            if other < row:
                factor[row, other] = value / factor[other, other]
        sign = -1.0 if row < MEMORY else 1.0
        if row % MEMORY >= count:  # an empty slot
            factor[row, row] = sign
        if not sign * factor[row, row] > 0:
            return False
    return True


@inner_kernel
def _solve(factor: Floats, right: Floats, out: Floats) -> float:
    """Solve the factorised system. Returns the solution's inner product with `right`, which may be `out`."""
    product = 0.0
    for row in range(_SIZE):
        value = right[row]
        for k in range(row):
            value -= factor[row, k] * out[k]
        out[row] = value
        product += value * value / factor[row, row]
    for row in range(_SIZE - 1, -1, -1):
        value = out[row] / factor[row, row]
        for k in range(row + 1, _SIZE):
            value -= factor[k, row] * out[k]
        out[row] = value
    return product


@inner_kernel
def _sift_down(heap: Ints, size: int, place: int, keys: Floats) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and keys[heap[child + 1]] < keys[heap[child]]:
            child += 1
        if keys[heap[place]] <= keys[heap[child]]:
            return
        heap[place], heap[child] = heap[child], heap[place]
        place = child
