"""A (1+1)-CMA-ES, which like Algorithm 2 needs only comparisons.

Algorithm 2 moves one constant at a time, so it crawls where two must move together, as a slope and its
intercept do. This learns such directions. It is not in the DASR paper.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from causym.formula.functions import Array

Mask = NDArray[np.bool_]

_FIRST_STEP = 0.1  # as a share of each constant
_LAST_STEP = 1e-4  # any finer, and encryption noise would begin to decide comparisons
_TARGET_RATE = 2 / 11


def polish(
    constants: Array,
    counts: NDArray[np.intp],
    trials: int,
    random: np.random.Generator,
    challenge: Callable[[Array, Mask], Mask],
) -> Array:
    """`constants` has the shape (position, candidate, stratum), and each candidate uses `counts` positions.

    `challenge(rivals, wanted)` says which of the wanted rivals have the lower loss.
    """
    point = np.moveaxis(constants, 0, -1)
    count = counts[:, None]
    used = np.arange(len(constants)) < count[..., None]
    units = (np.abs(point) + 0.01) * used
    path_rate, shape_rate = 2 / (count[..., None] + 2), 2 / (count[..., None, None] ** 2 + 6)
    covariance = np.broadcast_to(np.eye(len(constants)), (*point.shape, len(constants)))
    path = np.zeros_like(point)
    step, success_rate = np.full(point.shape[:2], _FIRST_STEP), np.full(point.shape[:2], _TARGET_RATE)
    for _ in range(trials):
        draw = random.standard_normal(point.shape)
        direction = np.einsum("...ij,...j->...i", np.linalg.cholesky(covariance), draw) * used
        rival = point + step[..., None] * direction * units
        wanted = step * np.sqrt((covariance.diagonal(0, -2, -1) * used).max(axis=-1)) > _LAST_STEP
        won = challenge(np.moveaxis(rival, -1, 0), wanted)
        point = np.where(won[..., None], rival, point)
        success_rate += (won - success_rate) / 12
        step = step * np.exp(wanted * (success_rate - _TARGET_RATE) / (1 - _TARGET_RATE) / (1 + count / 2))
        path = np.where(
            won[..., None], (1 - path_rate) * path + np.sqrt(path_rate * (2 - path_rate)) * direction, path
        )
        learnt = (1 - shape_rate) * covariance + shape_rate * path[..., None] * path[..., None, :]
        covariance = np.where(won[..., None, None], learnt + 1e-12 * np.eye(len(constants)), covariance)
    return np.moveaxis(point, -1, 0)
