"""The debiased Sinkhorn divergence between two samples."""

import numpy as np

from causym.core.errors import InputError
from causym.core.threads import one_blas_thread
from causym.scores.transport_kernel import new_cache
from causym.scores.transport_samples import Standardiser, Table
from causym.scores.transport_solver import cross_transport, self_transport

# ε as a share of the mean cost of the reference against itself, which is twice its variance.
RELATIVE_EPSILON = 0.02
TOLERANCE = 0.005
# The kernel is rounded, so closer bounds would not be true ones.
MIN_TOLERANCE = 1e-4
MAX_ITERATIONS = 5000
# In units of ε: a relative tolerance alone cannot be met by samples that all but coincide.
ABSOLUTE_TOLERANCE = 1e-4
# The self-term of a sample with this many times the reference's variance is under 1e-6 of the divergence.
VAST_VARIANCE_RATIO = 1e6


class SinkhornReference:
    """A reference table with its scaling and self-term worked out once, to score many samples against."""

    def __init__(self, reference: Table, scale: Table | None = None) -> None:
        with one_blas_thread():
            self._standardiser = standardiser = Standardiser(reference if scale is None else scale)
            self._target = target = standardiser.reference if scale is None else standardiser.cloud(reference)
            self.epsilon = RELATIVE_EPSILON * 2 * target.variance
            self._self_term = self_transport(target, self.epsilon, new_cache(len(target), len(target)))

    def divergence(
        self, sample: Table, *, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS
    ) -> float:
        """What `sinkhorn` returns for `sample` and this reference."""
        if not MIN_TOLERANCE <= tolerance < 1:
            raise InputError(f"tolerance must be at least {MIN_TOLERANCE:g} and below 1, not {tolerance}")
        if not max_iterations >= 1:
            raise InputError(f"max_iterations must be at least 1, not {max_iterations}")
        with one_blas_thread():
            source, target = self._standardiser.cloud(sample), self._target
            # Under the squared cost, the means and the centred clouds contribute separately.
            shift = float(np.sum((source.mean - target.mean) ** 2))
            if len(target) == 1:
                return shift + source.variance
            if source.coincides_with(target):
                return shift
            kernel_cache = new_cache(len(source), max(len(source), len(target)))
            offset = shift - self._self_term / 2
            if source.variance < VAST_VARIANCE_RATIO * target.variance:
                offset -= self_transport(source, self.epsilon, kernel_cache) / 2

            def allowed_error(cross: float) -> float:
                return max(tolerance * (cross + offset), ABSOLUTE_TOLERANCE * self.epsilon)

            cross = cross_transport(source, target, self.epsilon, kernel_cache, allowed_error, max_iterations)
            return max(shift, offset + cross)


def sinkhorn(
    sample: Table,
    reference: Table,
    *,
    scale: Table | None = None,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
) -> float:
    """The Sinkhorn divergence of `sample` from `reference`, in variances of the reference's columns.

    Two DataFrames are matched by column name, anything else by position. The relative error is at most
    `tolerance`; if `max_iterations` do not suffice to show that, `ConvergenceError` is raised. With a table
    as `scale`, the unit is the variance of its columns instead.
    """
    return SinkhornReference(reference, scale).divergence(
        sample, tolerance=tolerance, max_iterations=max_iterations
    )


def warm_up() -> None:
    """Compile the numba code, or load it from its cache, so that no timed call pays for that."""
    # The wide sample needs the double-precision kernel, the reference the single-precision one.
    sinkhorn([0.0, 100.0], [0.0, 1.0])
