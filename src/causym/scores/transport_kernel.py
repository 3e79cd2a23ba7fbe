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
BLOCK_ENTRIES = 2**17
MIN_BLOCK_ROWS = 16
# Kernel entries below exp(-CUTOFF) of their row's largest are zero. The potential may drift by MAX_DRIFT
# before they could matter, and no product is then small enough to be subnormal, which is slow.
CUTOFF = 55.0
MAX_DRIFT = 30.0
# Larger exponents lose their decimals in single precision.
MAX_SINGLE_LOGIT = 1e5


@dataclass(frozen=True)
class Plan:
    """What the solvers need to know of the plan of a potential."""

    potential: Floats
    log_sums: Floats
    column_mass: Floats
    # At least the derivative of each column's mass by its own potential.
    curvature: Floats
    # A lower bound on the transport objective less the two variances, in units of ε.
    dual: float


def new_cache(rows: int, columns: int) -> Singles:
    """Room for a kernel of this shape, or for as much of it as is allowed."""
    return np.empty(min(rows * columns, CACHE_BYTES // 4), np.float32)


class Kernel:
    """The exponentials of a plan, kept in `cache` as far as they fit and recomputed beyond that.

    They are taken at an anchor potential, so that a nearby potential only rescales the columns.
    """

    def __init__(self, source: Cloud, target: Cloud, epsilon: float, cache: Singles) -> None:
        self.source, self.target, self.epsilon = source, target, epsilon
        rows, columns = len(source), len(target)
        cached_rows = min(rows, len(cache) // columns)
        self._cached = cache[: cached_rows * columns].reshape(cached_rows, columns)
        small = 2 * source.radius * target.radius / epsilon < MAX_SINGLE_LOGIT
        precision = np.float32 if small else np.float64
        # One more coordinate adds the anchor within the matrix product.
        self._left = np.column_stack([source.points * (2 / epsilon), np.ones(rows)]).astype(precision)
        self._right = np.vstack([target.points.T, np.zeros(columns)]).astype(precision, order="C")
        self._anchor = self._right[-1]
        self._anchored = False
        self._peaks = np.empty(rows, precision)
        self._peak_columns = np.empty(rows, np.intp)
        block_shape = min(rows, max(MIN_BLOCK_ROWS, BLOCK_ENTRIES // columns)), columns
        self._logits = np.empty(block_shape, precision)
        self._scratch = np.empty(block_shape, np.float32)

    def plan(self, potential: Floats) -> Plan:
        masses = self.source.weights
        scaling, offset = self._scaling(potential)
        sums, column_mass = np.empty(len(masses)), np.zeros(len(potential))
        for rows, block in self._blocks():
            _sweep(block, scaling, masses[rows], sums[rows], column_mass)
        log_sums = np.log(sums) + self._peaks + offset
        # Mass that a row sends almost wholly to one column does not respond to that column's potential.
        peak_shares = scaling[self._peak_columns] / sums
        captive = np.bincount(self._peak_columns, masses * peak_shares**2, len(potential))
        dual = float(self.target.weights @ potential - masses @ log_sums)
        return Plan(potential, log_sums, column_mass, column_mass - captive, dual)

    def row_mass(self, plan: Plan, column_shares: Floats) -> Floats:
        """The row sums of the plan once each column is multiplied by its share."""
        scaling, offset = self._scaling(plan.potential)
        shared = (scaling * column_shares).astype(np.float32)
        sums = np.concatenate([block @ shared for _, block in self._blocks()])
        return self.source.weights * sums * np.exp(offset - plan.log_sums + self._peaks)

    def _scaling(self, potential: Floats) -> tuple[Singles, float]:
        """Column factors that lead from the anchor to `potential`, and the log of their common divisor."""
        exponent = potential + np.log(self.target.weights)
        if not self._anchored or np.ptp(exponent - self._anchor) > MAX_DRIFT:
            self._anchor[:] = exponent
            self._anchored = True
            for rows in self._row_blocks(0, len(self._cached)):
                self._fill(rows, self._cached[rows])
        drift = exponent - self._anchor
        offset = float(drift.max())
        return np.exp(drift - offset).astype(np.float32), offset

    def _blocks(self) -> Iterator[tuple[slice, Singles]]:
        yield slice(len(self._cached)), self._cached
        for rows in self._row_blocks(len(self._cached), len(self._left)):
            block = self._scratch[: rows.stop - rows.start]
            self._fill(rows, block)
            yield rows, block

    def _row_blocks(self, start: int, stop: int) -> Iterator[slice]:
        height = len(self._logits)
        return (slice(first, min(first + height, stop)) for first in range(start, stop, height))

    def _fill(self, rows: slice, block: Singles) -> None:
        logits = np.matmul(self._left[rows], self._right, out=self._logits[: len(block)])
        peak_columns = logits.argmax(axis=1, out=self._peak_columns[rows])
        self._peaks[rows] = logits[np.arange(len(block)), peak_columns]
        _exponentiate(logits, self._peaks[rows], block)


@njit(cache=True, fastmath=True)
def _exponentiate(logits: NDArray[np.floating], peaks: NDArray[np.floating], out: Singles) -> None:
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
def _sweep(block: Singles, scaling: Singles, masses: Floats, sums: Floats, column_mass: Floats) -> None:
    """Normalise the rows and add them to the column totals, reading the block from memory only once.

    Four rows at a time keep the memory bus full; at the end of the block the last row pads the four.
    """
    rows, columns = block.shape
    factors = np.empty(4, np.float32)
    run = np.zeros(columns, np.float32)
    for first in range(0, rows, 4):
        row0, row1 = block[first], block[min(first + 1, rows - 1)]
        row2, row3 = block[min(first + 2, rows - 1)], block[min(first + 3, rows - 1)]
        sum0 = sum1 = sum2 = sum3 = np.float32(0)
        for j in range(columns):
            sum0 += row0[j] * scaling[j]
            sum1 += row1[j] * scaling[j]
            sum2 += row2[j] * scaling[j]
            sum3 += row3[j] * scaling[j]
        for k, total in enumerate((sum0, sum1, sum2, sum3)):
            factors[k] = 0
            if first + k < rows:
                sums[first + k] = total
                factors[k] = masses[first + k] / total
        factor0, factor1, factor2, factor3 = factors[0], factors[1], factors[2], factors[3]
        for j in range(columns):
            run[j] += row0[j] * factor0 + row1[j] * factor1 + row2[j] * factor2 + row3[j] * factor3
        # Single precision is accurate only over short runs of rows.
        if first % 128 == 124 or first + 4 >= rows:
            for j in range(columns):
                column_mass[j] += np.float64(run[j]) * scaling[j]
                run[j] = 0
