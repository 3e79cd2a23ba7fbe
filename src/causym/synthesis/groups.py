"""Rows grouped by level, leaf or stratum."""

import numpy as np

from causym.synthesis.columns import Floats, Indices


def draw_donors(training_groups: Indices, groups: Indices, rng: np.random.Generator) -> Indices:
    """For each of `groups`, a random training row of that group, which must have one."""
    sizes = np.bincount(training_groups)
    starts = np.cumsum(sizes) - sizes
    return np.argsort(training_groups, kind="stable")[starts[groups] + rng.integers(sizes[groups])]


def level_scores(codes: Indices, levels: int, target: Floats | Indices) -> Floats:
    """A number for each level, so that a tree can part the levels with a threshold.

    It is the level's mean of a float target; for integer classes, the first principal component of the
    level's class shares. With numbers or two classes, the best partition of all rows is such a threshold.
    """
    sizes = np.maximum(np.bincount(codes, minlength=levels), 1)
    if target.dtype.kind == "f":
        return np.bincount(codes, target - target.mean(), levels) / sizes
    counts = np.zeros((levels, int(target.max()) + 1))
    np.add.at(counts, (codes, target.astype(np.intp)), 1)
    shares = counts / sizes[:, None] - counts.sum(axis=0) / len(codes)
    direction = np.linalg.svd(shares * np.sqrt(sizes)[:, None], full_matrices=False)[2][0]
    return shares @ direction
