"""The transport plan of a potential: the only work that grows with the product of the sample sizes.

Between centred clouds the squared distance is a row term plus a column term minus 2 x·y, and only the last
shapes the plan. In units of ε, a potential h on the targets gives the plan

    P[i, j] = a[i] b[j] exp(2 x[i]·y[j] / ε + h[j] - L[i])

where the log-sums L make row i add up to a[i]. The plan is optimal when column j adds up to b[j].
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from causym.scores.transport_samples import Cloud, Floats

Singles = NDArray[np.float32]

CACHE_BYTES = 2**29
BLOCK_ROWS = 16
# Kernel entries below exp(-CUTOFF) of their row's largest are zero. The potential may drift by MAX_DRIFT
# before they could matter, and no product is then small enough to be subnormal, which is slow.
CUTOFF = 55.0
MAX_DRIFT = 30.0


@dataclass(frozen=True)
class Plan:
    """What the solvers need to know of the plan of a potential."""

    potential: Floats
    log_sums: Floats
    column_mass: Floats
    curvature: Floats
    """The derivative of each column's mass by its own potential."""
    dual: float
    """A lower bound on the transport objective, in units of ε, without the two variances."""


def new_cache(rows: int) -> Singles:
    """Room for the kernel between clouds of up to `rows` points, or for as much of it as is allowed."""
    return np.empty(min(rows * rows, CACHE_BYTES // 4), np.float32)


class Kernel:
    """The exponentials of a plan, kept in `cache` as far as they fit and recomputed beyond that.

    They are taken at an anchor potential, so that a nearby potential only rescales the columns.
    """

    def __init__(self, source: Cloud, target: Cloud, epsilon: float, cache: Singles) -> None:
        self.source, self.target, self.epsilon = source, target, epsilon
        rows, columns = len(source.weights), len(target.weights)
        cached_rows = min(rows, len(cache) // columns)
        self._cached = cache[: cached_rows * columns].reshape(cached_rows, columns)
        # One more coordinate adds the anchor within the matrix product.
        self._left = np.column_stack([source.points * (2 / epsilon), np.ones(rows)])
        self._right = np.vstack([target.points.T, np.zeros(columns)]).copy(order="C")
        self._anchor = self._right[-1]
        self._anchored = False
        self._row_peaks = np.empty(rows)
        self._logits = np.empty((BLOCK_ROWS, columns))
        self._scratch = np.empty((BLOCK_ROWS, columns), np.float32)

    def plan(self, potential: Floats) -> Plan:
        masses = self.source.weights
        scaling, offset = self._scaling(potential)
        sums = np.empty(len(masses))
        column_mass, squares = np.zeros((2, len(potential)))
        for rows, block in self._blocks():
            _sweep(block, scaling, masses[rows], sums[rows], column_mass, squares)
        log_sums = np.log(sums) + self._row_peaks + offset
        dual = float(self.target.weights @ potential - masses @ log_sums)
        return Plan(potential, log_sums, column_mass, column_mass - squares, dual)

    def row_mass(self, plan: Plan, column_shares: Floats) -> Floats:
        """The row sums of the plan once each column is multiplied by its share."""
        scaling, offset = self._scaling(plan.potential)
        shared = (scaling * column_shares).astype(np.float32)
        sums = np.concatenate([block @ shared for _, block in self._blocks()])
        return self.source.weights * sums * np.exp(self._row_peaks + offset - plan.log_sums)

    def _scaling(self, potential: Floats) -> tuple[Singles, float]:
        """Column factors that lead from the anchor to `potential`, and the log of their common divisor."""
        exponent = potential + np.log(self.target.weights)
        if not self._anchored or np.ptp(exponent - self._anchor) > MAX_DRIFT:
            self._anchor[:] = exponent
            self._anchored = True
            for rows in _row_blocks(0, len(self._cached)):
                self._fill(rows, self._cached[rows])
        drift = exponent - self._anchor
        offset = float(drift.min())
        return np.exp(drift - offset).astype(np.float32), offset

    def _blocks(self) -> Iterator[tuple[slice, Singles]]:
        yield slice(len(self._cached)), self._cached
        for rows in _row_blocks(len(self._cached), len(self._left)):
            block = self._scratch[: rows.stop - rows.start]
            self._fill(rows, block)
            yield rows, block

    def _fill(self, rows: slice, block: Singles) -> None:
        logits = np.matmul(self._left[rows], self._right, out=self._logits[: len(block)])
        _exponentiate(logits, logits.max(axis=1, out=self._row_peaks[rows]), block)


def _row_blocks(start: int, stop: int) -> Iterator[slice]:
    return (slice(first, min(first + BLOCK_ROWS, stop)) for first in range(start, stop, BLOCK_ROWS))


@njit(cache=True, fastmath=True)
def _exponentiate(logits: Floats, peaks: Floats, out: Singles) -> None:
    """exp(logits - peaks) as 2^k exp(r), which vectorises where a call to the maths library does not."""
    single = np.float32
    for i in range(logits.shape[0]):
        peak = peaks[i]
        for j in range(logits.shape[1]):
            exponent = single(logits[i, j] - peak)
            k = np.rint(exponent * single(1 / np.log(2)))
            r = exponent - k * single(np.log(2))
            series = single(1 / 24) + r * (single(1 / 120) + r * single(1 / 720))
            series = single(1) + r * (single(1) + r * (single(1 / 2) + r * (single(1 / 6) + r * series)))
            power = np.int32((np.int32(k) + 127) << 23).view(np.float32)
            out[i, j] = series * power if exponent > single(-CUTOFF) else single(0)


@njit(cache=True, fastmath=True, error_model="numpy")
def _sweep(
    block: Singles, scaling: Singles, masses: Floats, sums: Floats, column_mass: Floats, squares: Floats
) -> None:
    """Normalise each row and add it to the column totals while it is still in the processor's cache."""
    rows, columns = block.shape
    # Short runs in single precision are fast and, unlike long ones, accurate.
    run_mass = np.zeros(columns, np.float32)
    run_squares = np.zeros(columns, np.float32)
    for i in range(rows):
        total = np.float32(0)
        for j in range(columns):
            total += block[i, j] * scaling[j]
        sums[i] = total
        mass, inverse = np.float32(masses[i]), np.float32(1) / total
        for j in range(columns):
            share = block[i, j] * scaling[j] * inverse
            share = share if share > np.float32(1e-14) else np.float32(0)
            run_mass[j] += mass * share
            run_squares[j] += mass * share * share
        if i % 64 == 63 or i == rows - 1:
            for j in range(columns):
                column_mass[j] += run_mass[j]
                squares[j] += run_squares[j]
                run_mass[j] = run_squares[j] = 0
