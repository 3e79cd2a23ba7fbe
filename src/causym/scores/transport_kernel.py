"""The transport plan of a potential: the only work that grows with the product of the sample sizes.

Between centred clouds the squared distance is a row term plus a column term minus 2 x·y, and only the last
shapes the plan. In units of ε, a potential h on the targets gives the plan

    P[i, j] = a[i] b[j] exp(2 x[i]·y[j] / ε + h[j] - L[i])

where the log-sums L make row i add up to a[i]. The plan is optimal when column j adds up to b[j].
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causym.core.compiled import cached
from causym.scores.transport_samples import Cloud, Floats

Singles = NDArray[np.float32]
# Reading the kernel is the bottleneck, so an entry takes two bytes. It lies in [0, 1], where the top two bits
# of a single-precision float are zero; the next 16 hold it to within 0.1%, rounded without bias.
Entries = NDArray[np.uint16]
DROPPED_BITS = 14

# Enough for 20,000 points on each side.
CACHE_ENTRIES = 400_000_000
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


def new_cache(rows: int, columns: int) -> Entries:
    """Room for a kernel of this shape, or for as much of it as is allowed."""
    return np.empty(min(rows * columns, CACHE_ENTRIES), np.uint16)


class Kernel:
    """The exponentials of a plan, kept in `cache` as far as they fit and recomputed beyond that.

    They are taken at an anchor potential, so that a nearby potential only rescales the columns.
    """

    def __init__(self, source: Cloud, target: Cloud, epsilon: float, cache: Entries) -> None:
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
        self._peaks: NDArray[np.floating] = np.empty(rows, precision)
        self._peak_columns = np.empty(rows, np.intp)
        block_shape = min(rows, max(MIN_BLOCK_ROWS, BLOCK_ENTRIES // columns)), columns
        self._logits: NDArray[np.floating] = np.empty(block_shape, precision)
        self._scratch = np.empty(block_shape, np.uint16)

    def plan(self, potential: Floats) -> Plan:
        masses = self.source.weights
        scaling, offset = self._scaling(potential)
        sums, column_mass = self._sums(scaling)
        log_sums = np.log(sums) + self._peaks + offset
        # Mass that a row sends almost wholly to one column does not respond to that column's potential.
        peak_shares = scaling[self._peak_columns] / sums
        captive = np.bincount(self._peak_columns, masses * peak_shares**2, len(potential))
        dual = float(self.target.weights @ potential - masses @ log_sums)
        return Plan(potential, log_sums, column_mass, column_mass - captive, dual)

    def row_mass(self, plan: Plan, column_shares: Floats) -> Floats:
        """The row sums of the plan once each column is multiplied by its share."""
        scaling, offset = self._scaling(plan.potential)
        sums, _ = self._sums((scaling * column_shares).astype(np.float32))
        return self.source.weights * sums * np.exp(offset - plan.log_sums + self._peaks)

    def _sums(self, scaling: Singles) -> tuple[Floats, Floats]:
        """The row sums of the scaled kernel, and its column sums once the rows are normalised."""
        sums, column_mass = np.empty(len(self.source)), np.zeros(len(self.target))
        for rows, block in self._blocks():
            _sweep(block, scaling, self.source.weights[rows], sums[rows], column_mass)
        return sums, column_mass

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

    def _blocks(self) -> Iterator[tuple[slice, Entries]]:
        yield slice(len(self._cached)), self._cached
        for rows in self._row_blocks(len(self._cached), len(self._left)):
            block = self._scratch[: rows.stop - rows.start]
            self._fill(rows, block)
            yield rows, block

    def _row_blocks(self, start: int, stop: int) -> Iterator[slice]:
        height = len(self._logits)
        return (slice(first, min(first + height, stop)) for first in range(start, stop, height))

    def _fill(self, rows: slice, block: Entries) -> None:
        logits = np.matmul(self._left[rows], self._right, out=self._logits[: len(block)])
        peak_columns = logits.argmax(axis=1, out=self._peak_columns[rows])
        self._peaks[rows] = logits[np.arange(len(block)), peak_columns]
        _exponentiate(logits, self._peaks[rows], block)


@cached(fastmath=True)
def _exponentiate(logits: NDArray[np.floating], peaks: NDArray[np.floating], out: Entries) -> None:
    """exp(logits - peaks) as 2^k exp(r), which vectorises where a call to the maths library does not."""
    single = np.float32
    for i in range(logits.shape[0]):
        peak = peaks[i]
        for j in range(logits.shape[1]):
            exponent = single(logits[i, j] - peak)
            k = np.rint(exponent * single(1 / np.log(2)))
            r = exponent - k * single(np.log(2))
            series = single(1 / 24) + r * single(1 / 120)
            series = single(1) + r * (single(1) + r * (single(1 / 2) + r * (single(1 / 6) + r * series)))
            bits = np.int32(single(series).view(np.int32) + (np.int32(k) << 23) + (1 << DROPPED_BITS - 1))
            out[i, j] = bits >> DROPPED_BITS if exponent > single(-CUTOFF) else 0


@cached()
def _decoded(entry: np.uint16) -> np.float32:
    return np.uint32(np.uint32(entry) << DROPPED_BITS).view(np.float32)


@cached(fastmath=True, error_model="numpy")
def _sweep(block: Entries, scaling: Singles, masses: Floats, sums: Floats, column_mass: Floats) -> None:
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
            sum0 += _decoded(row0[j]) * scaling[j]
            sum1 += _decoded(row1[j]) * scaling[j]
            sum2 += _decoded(row2[j]) * scaling[j]
            sum3 += _decoded(row3[j]) * scaling[j]
        for k, total in enumerate((sum0, sum1, sum2, sum3)):
            factors[k] = 0
            if first + k < rows:
                sums[first + k] = total
                factors[k] = masses[first + k] / total if total > 0 else 0
        factor0, factor1, factor2, factor3 = factors[0], factors[1], factors[2], factors[3]
        for j in range(columns):
            run[j] += (
                _decoded(row0[j]) * factor0
                + _decoded(row1[j]) * factor1
                + _decoded(row2[j]) * factor2
                + _decoded(row3[j]) * factor3
            )
        # Single precision is accurate only over short runs of rows.
        if first % 128 == 124 or first + 4 >= rows:
            for j in range(columns):
                column_mass[j] += np.float64(run[j]) * scaling[j]
                run[j] = 0
