"""One small multilayer perceptron per column, which predicts it from the table."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from causym.discovery.gradient.compiled import Floats, inner_kernel, kernel
from causym.discovery.gradient.lanes import (
    LANES,
    Lanes,
    as_exponent,
    if_greater,
    load,
    spread,
    store,
    total,
    zeros,
)
from causym.discovery.gradient.matrices import add_inner_products, multiply

LEAK = 0.01
# Rows go through a network this many at a time, so that its units stay in the fastest cache.
_BLOCK_ROWS = 128
# Adding this rounds a float to a whole number, and leaves that number's biased exponent in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_SATURATION = 100.0
_LOG_2 = math.log(2)


class Networks(NamedTuple):
    """`layers[depth][node, unit]` holds a unit's weights, then its bias. `slopes` holds their derivatives."""

    layers: tuple[Floats, ...]
    slopes: tuple[Floats, ...]
    # One row, of which the layers are views. It may end in further parameters.
    weights: Floats
    gradient: Floats
    # [depth, unit, row]: the outputs of a layer and a row of ones; the derivatives by its inputs.
    units: Floats
    deltas: Floats
    # Per node: its sum of squared errors, and twice the weight of that sum in the objective.
    errors: Floats
    precisions: Floats
    sigmoid: bool


def new_networks(nodes: int, hidden: Sequence[int], rows: int, sigmoid: bool, extra: int = 0) -> Networks:
    """Networks of zero weights, for `rows` rows at a time. Without `sigmoid`, units are leaky rectifiers."""
    shapes = [(nodes, above, below + 1) for below, above in pairwise((nodes, *hidden, 1))]
    weights, gradient = zeros(2, 1, sum(map(math.prod, shapes)) + extra)
    layers, slopes = (tuple(layer_views(row[0], shapes)) for row in (weights, gradient))
    units, deltas = zeros(2, len(shapes), max(hidden) + 1, math.ceil(rows / math.ceil(rows / _BLOCK_ROWS)))
    units[range(len(hidden)), list(hidden)] = 1
    return Networks(
        layers, slopes, weights, gradient, units, deltas, np.zeros(nodes), np.ones(nodes), sigmoid
    )


def layer_views(flat: Floats, shapes: Sequence[tuple[int, ...]]) -> list[Floats]:
    parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes]))
    return [part.reshape(shape) for part, shape in zip(parts[:-1], shapes, strict=True)]


def row_blocks(networks: Networks, values: Floats) -> Floats:
    """A table as `[block, column, row]`, with a last column of ones. Padding rows are zero throughout."""
    width = networks.units.shape[2]
    blocks = zeros(math.ceil(len(values) / width), values.shape[1] + 1, width)
    block, row = np.divmod(np.arange(len(values)), width)
    blocks[block, :-1, row] = values
    blocks[block, -1, row] = 1
    return blocks


def input_sensitivities(networks: Networks, blocks: Floats) -> Floats:
    """`[parent, child]`: the absolute slope of a child's weighted error by a parent, summed over rows."""
    first = networks.layers[0][:, :, :-1]
    sums = np.zeros((len(first), len(first)))
    for block in blocks:
        for node, weights in enumerate(first):
            _propagate(networks, block, node)
            sums[:, node] += np.abs(weights.T @ networks.deltas[0, : len(weights)]).sum(axis=1)
    return sums


@inner_kernel
def measure_errors(networks: Networks, blocks: Floats) -> None:
    """Fill `errors`, and `gradient` with the derivatives of `sum(precisions * errors) / 2`."""
    for column in range(0, networks.gradient.shape[1], LANES):
        store(networks.gradient, 0, column, spread(0.0))
    for node in range(len(networks.errors)):
        networks.errors[node] = 0.0
    for block in range(len(blocks)):
        for node in range(len(networks.errors)):
            networks.errors[node] += _propagate(networks, blocks[block], node)


@kernel
def _propagate(networks: Networks, block: Floats, node: int) -> float:
    """One network's squared error on one block. Its derivatives are added to `slopes`."""
    top, width = len(networks.layers) - 1, block.shape[1]
    below = block
    for depth in range(top + 1):
        weights, units = networks.layers[depth][node], networks.units[depth]
        multiply(weights, below, units)
        below = units
        for unit in range(len(weights) if depth < top else 0):
            for row in range(0, width, LANES):
                value = load(units, unit, row)
                value = _sigmoid(value) if networks.sigmoid else if_greater(value, 0.0, value, LEAK * value)
                store(units, unit, row, value)

    error, deltas, precision = spread(0.0), networks.deltas[top], networks.precisions[node]
    for row in range(0, width, LANES):
        residual = (load(below, 0, row) - load(block, node, row)) * load(block, len(block) - 1, row)
        error += residual * residual
        store(deltas, 0, row, precision * residual)

    for depth in range(top, 0, -1):
        weights, units, lower = (
            networks.layers[depth][node],
            networks.units[depth - 1],
            networks.deltas[depth - 1],
        )
        add_inner_products(deltas, units, networks.slopes[depth][node])
        multiply(weights.T, deltas, lower)
        deltas = lower
        for unit in range(weights.shape[1] - 1):
            for row in range(0, width, LANES):
                value = load(units, unit, row)
                slope = value - value * value if networks.sigmoid else if_greater(value, 0.0, 1.0, LEAK)
                store(deltas, unit, row, slope * load(deltas, unit, row))
    add_inner_products(deltas, block, networks.slopes[0][node])
    return total(error)


@inner_kernel
def _sigmoid(x: Lanes) -> Lanes:
    """Good to 1e-15: exp(-x) is 2^k exp(r), and the Padé fraction of exp(r) shares the sigmoid's division."""
    x = if_greater(x, _SATURATION, _SATURATION, x)
    x = if_greater(-_SATURATION, x, -_SATURATION, x)
    rounded = _ROUNDER - x * (1 / _LOG_2)
    r = (_ROUNDER - rounded) * _LOG_2 - x
    square = r * r
    even = 1.0 + square * (1 / 9 + square * (1 / 1008))
    odd = 0.5 + square * (1 / 72 + square * (1 / 30240))
    denominator = even - r * odd
    return denominator / (denominator + as_exponent(rounded) * (even + r * odd))
