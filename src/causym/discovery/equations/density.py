"""The nats needed to write down a sample of noise whose distribution is not known."""

import math

import numpy as np

from causym.discovery.equations.terms import Floats

# What it costs to name a shape other than the Gaussian.
_SHAPE_PRICE = 2.0
_BINS = 128
_BANDWIDTHS = np.array([1.0, 1.6, 2.5, 4.0, 6.5, 10.0, 16.0])
_PEAKS = 1 / (_BANDWIDTHS[:, None] * math.sqrt(2 * math.pi))
_GAPS = np.subtract.outer(np.arange(_BINS), np.arange(_BINS))
_KERNELS = _PEAKS[:, :, None] * np.exp(-np.minimum((_GAPS / _BANDWIDTHS[:, None, None]) ** 2 / 2, 50))
_TINY = 1e-12


def noise_cost(noise: Floats) -> float:
    """The least cost under a Gaussian, a Laplace, a nearly uniform and a kernel density."""
    rows = len(noise)
    centred = noise - noise.sum() / rows
    squares = centred * centred
    variance = squares.sum() / rows + _TINY**2
    fourths = np.square(squares / variance)
    centred = noise - np.partition(noise, rows // 2)[rows // 2]
    deviation = np.abs(centred).sum() / rows + _TINY
    gaussian = _power_entropy(2, 1.0) + math.log(variance) / 2
    flat = _power_entropy(8, fourths @ fourths / rows + _TINY) + math.log(variance) / 2
    kernel = _kernel_entropy(centred / (2 * deviation)) + math.log(2 * deviation)
    return min(rows * gaussian, rows * min(_power_entropy(1, deviation), flat, kernel) + _SHAPE_PRICE)


def _power_entropy(power: int, moment: float) -> float:
    """Of the density in proportion to exp(-|x / s|^power) that has the given mean of |x|^power."""
    return (1 + math.log(power * moment)) / power + math.log(2) + math.lgamma(1 + 1 / power)


def _kernel_entropy(noise: Floats) -> float:
    """Leave-one-out, at the best bandwidth, on a scale that draws heavy tails in."""
    rows = len(noise)
    stretch = np.sqrt(1 + noise * noise)
    drawn_in = np.log(noise + stretch)
    lowest = drawn_in.min()
    width = (drawn_in.max() - lowest + _TINY) / (_BINS - 1.001)
    position = (drawn_in - lowest) / width
    below = position.astype(np.intp)
    upper = np.bincount(below, position - below, _BINS)
    counts = np.bincount(below, minlength=_BINS) - upper
    counts[1:] += upper[:-1]
    others = np.maximum((_KERNELS.reshape(-1, _BINS) @ counts).reshape(-1, _BINS) - _PEAKS, 0)
    # One row's worth of mass is spread evenly, so that a lone outlier has a finite cost.
    likelihood = (np.log(others + 1 / _BINS) @ counts).max()
    return math.log(width * rows) + (np.log(stretch).sum() - likelihood) / rows
