"""The debiased Sinkhorn divergence between two samples."""

import numpy as np

from causym.scores.transport_kernel import new_cache
from causym.scores.transport_samples import Table, standardised_clouds
from causym.scores.transport_solver import cross_transport, self_transport

MAX_ROWS = 50_000
RELATIVE_EPSILON = 0.02
# In units of ε: a relative tolerance alone cannot be met by samples that all but coincide.
ABSOLUTE_TOLERANCE = 1e-4


def sinkhorn(
    sample: Table, reference: Table, *, tolerance: float = 0.005, max_iterations: int = 5000
) -> float:
    """The Sinkhorn divergence of `sample` from `reference`, in variances of the reference's columns."""
    source, target = standardised_clouds(sample, reference, MAX_ROWS)
    shift = float(np.sum((source.mean - target.mean) ** 2))
    if len(target.weights) == 1:
        return shift + source.variance
    if np.array_equal(source.points, target.points) and np.array_equal(source.weights, target.weights):
        return shift
    epsilon = RELATIVE_EPSILON * 2 * target.variance
    cache = new_cache(max(len(source.weights), len(target.weights)))
    offset = shift - self_transport(target, epsilon, cache) / 2
    if source.variance < 1e7 * target.variance:
        offset -= self_transport(source, epsilon, cache) / 2

    def allowed_error(cross: float) -> float:
        return max(tolerance * (cross + offset), ABSOLUTE_TOLERANCE * epsilon)

    return max(shift, offset + cross_transport(source, target, epsilon, cache, allowed_error, max_iterations))


def warm_up() -> None:
    """Compile the numba code, or load it from its cache, so that no timed call pays for that."""
    sinkhorn([0.0, 1.0], [0.0, 2.0])
