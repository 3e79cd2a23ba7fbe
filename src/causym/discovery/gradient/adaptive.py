"""Adam and RMSprop, with torch's default constants. `moments` starts as two zero copies of `weights`."""

import math

from causym.discovery.gradient.compiled import Floats, inner_kernel
from causym.discovery.gradient.lanes import LANES, load, square_root, store

_EPSILON = 1e-8
_ADAM_MEAN_DECAY, _ADAM_SQUARE_DECAY = 0.9, 0.999
_RMSPROP_SQUARE_DECAY = 0.99


@inner_kernel
def adam_step(weights: Floats, gradient: Floats, moments: Floats, rate: float, step: int) -> None:
    """`step` counts from 1."""
    rate /= 1 - math.exp(step * math.log(_ADAM_MEAN_DECAY))
    debias = 1 / (1 - math.exp(step * math.log(_ADAM_SQUARE_DECAY)))
    _step(weights, gradient, moments, rate, _ADAM_MEAN_DECAY, _ADAM_SQUARE_DECAY, debias)


@inner_kernel
def rmsprop_step(weights: Floats, gradient: Floats, moments: Floats, rate: float) -> None:
    _step(weights, gradient, moments, rate, 0.0, _RMSPROP_SQUARE_DECAY, 1.0)


@inner_kernel
def _step(
    weights: Floats,
    gradient: Floats,
    moments: Floats,
    rate: float,
    mean_decay: float,
    square_decay: float,
    debias: float,
) -> None:
    means, squares = moments[0], moments[1]
    for row in range(len(weights)):
        for column in range(0, weights.shape[1], LANES):
            slope = load(gradient, row, column)
            mean = mean_decay * load(means, row, column) + (1 - mean_decay) * slope
            square = square_decay * load(squares, row, column) + (1 - square_decay) * slope * slope
            store(means, row, column, mean)
            store(squares, row, column, square)
            move = rate * mean / (square_root(debias * square) + _EPSILON)
            store(weights, row, column, load(weights, row, column) - move)
