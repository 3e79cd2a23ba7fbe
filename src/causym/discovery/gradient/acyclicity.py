"""Smooth measures of how far a matrix of non-negative edge strengths is from a DAG, and the final pruning.

Each measure returns its value and a matrix whose transpose is its gradient.
"""

import math
from bisect import bisect_left

import numpy as np
from scipy.sparse.csgraph import connected_components

from causym.discovery.gradient.compiled import Flags, Floats, inner_kernel, kernel
from causym.discovery.gradient.lanes import LANES, load, store, zeros
from causym.discovery.gradient.matrices import multiply, set_identity

# Up to this norm, these terms of its series give the exponential to the last digit.
_SERIES_NORM = 0.625
_SERIES = np.array([1 / math.factorial(power) for power in range(16)]).reshape(4, 4)


def cycle_scratch(nodes: int) -> Floats:
    return zeros(7, nodes, nodes)


@inner_kernel
def exponential_cyclicity(strengths: Floats, scratch: Floats) -> tuple[float, Floats]:
    """`trace(exp(A)) - d`, by scaling and squaring around a Paterson-Stockmeyer series."""
    nodes, width = strengths.shape
    identity, first, second, third, fourth = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    result, spare = scratch[5], scratch[6]
    norm = 0.0
    for row in range(nodes):
        row_sum = 0.0
        for column in range(nodes):
            row_sum += strengths[row, column]
        norm = max(norm, row_sum)
    scale, squarings = 1.0, 0
    while norm * scale > _SERIES_NORM:  # also ends for an infinite norm, when the scale underflows
        scale, squarings = scale / 2, squarings + 1

    set_identity(identity)
    for row in range(nodes):
        for column in range(0, width, LANES):
            store(first, row, column, scale * load(strengths, row, column))
    multiply(first, first, second)
    multiply(first, second, third)
    multiply(second, second, fourth)
    for group in range(3, -1, -1):
        if group < 3:
            multiply(fourth, result, spare)
        for row in range(nodes):
            for column in range(0, width, LANES):
                value = _SERIES[group, 3] * load(third, row, column)
                value += _SERIES[group, 2] * load(second, row, column)
                value += _SERIES[group, 1] * load(first, row, column)
                value += _SERIES[group, 0] * load(identity, row, column)
                store(result, row, column, value + load(spare, row, column) if group < 3 else value)
    for _ in range(squarings):
        multiply(result, result, spare)
        result, spare = spare, result

    cyclicity = 0.0
    for node in range(nodes):
        cyclicity += result[node, node] - 1
    return cyclicity, result


@inner_kernel
def polynomial_cyclicity(strengths: Floats, scratch: Floats) -> tuple[float, Floats]:
    """`trace((I + A/d)^d) - d`."""
    nodes = len(strengths)
    square, result, spare = scratch[0], scratch[1], scratch[2]
    set_identity(result)
    for row in range(nodes):
        for column in range(0, strengths.shape[1], LANES):
            store(
                square, row, column, load(result, row, column) + load(strengths, row, column) / float(nodes)
            )
    exponent = nodes - 1
    while exponent:
        if exponent % 2:
            multiply(result, square, spare)
            result, spare = spare, result
        multiply(square, square, spare)
        square, spare = spare, square
        exponent //= 2

    cyclicity = 0.0
    for row in range(nodes):
        cyclicity += result[row, row] - 1
        for column in range(nodes):
            cyclicity += result[row, column] * strengths[column, row] / nodes
    return cyclicity, result


@kernel
def lagrangian_terms(cyclicity: float, multiplier: float, penalty: float) -> float:
    """What the augmented Lagrangian adds to a loss."""
    return (multiplier + penalty * cyclicity / 2) * cyclicity


def strongest_dag(strengths: Floats, threshold: float) -> Flags:
    """The edges above `threshold`, less the weakest of them for as long as any cycle is left."""
    ranks = strengths.argsort(axis=None, kind="stable").argsort().reshape(strengths.shape)

    def without_weakest(count: int) -> Flags:
        return (strengths > threshold) & (ranks >= count)

    def is_acyclic(count: int) -> bool:
        return connected_components(without_weakest(count), connection="strong")[0] == len(strengths)

    return without_weakest(bisect_left(range(strengths.size), True, key=is_acyclic))
