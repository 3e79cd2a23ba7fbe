"""Tables of m ln m and of the regret of the normalised maximum likelihood (NML) code.

Both are stored as whole numbers of tiny *ticks*. Sums of integers do not depend on their order, so
terms that should cancel do so exactly, and no result depends on which thread computed it first.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_EXACT_UP_TO = 1000
_TICK_BITS = 59  # leaves room in an int64 to add up several whole-table terms


class CountScores(NamedTuple):
    """`table[row[r], m] * tick` is m ln m + L(m, r), where L(m, 1) = 0."""

    table: NDArray[np.int64]
    row: NDArray[np.int64]
    tick: float


def count_scores(rows: int, levels: Iterable[int]) -> CountScores:
    """The scores of the counts 0 to `rows`, for one level and for each number in `levels`."""
    wanted = sorted({1, *levels})
    row = np.full(wanted[-1] + 1, -1)
    row[wanted] = range(len(wanted))
    counts = np.arange(rows + 1.0)
    entropy = counts * np.log(np.maximum(counts, 1))
    tick = 2.0 ** (math.ceil(math.log2(entropy[-1] + 1000)) - _TICK_BITS)
    table = np.empty((len(wanted), rows + 1), np.int64)
    table[:] = np.rint(entropy / tick)
    for index, regret in zip(row[1:], regrets(rows), strict=False):
        if index >= 0:
            table[index] += np.rint(regret / tick).astype(np.int64)
    return CountScores(table, row, tick)


def regrets(rows: int) -> Iterator[Floats]:
    """L(m, r) = ln C(m, r) for m = 0 to `rows`, for r = 1, 2, 3, ... in turn."""
    counts = np.arange(rows + 1.0)
    regret = np.zeros(rows + 1)
    # Kontkanen and Myllymäki's recurrence, on the ratio C(m, r) / C(m, r - 1) because C overflows.
    ratio = _binary_normaliser(counts)
    levels = 1
    while True:
        yield regret
        regret = regret + np.log(ratio)
        ratio = 1 + counts / (levels * ratio)
        levels += 1


def _binary_normaliser(counts: Floats) -> Floats:
    """C(m, 2): exact for small m, and Szpankowski's approximation beyond."""
    small, large = counts[1 : _EXACT_UP_TO + 1], counts[_EXACT_UP_TO + 1 :]
    # C(m, 2) is the sum over k of m! / ((m - k)! m^k), whose terms fall off as exp(-k² / 2m).
    steps = np.arange(min(len(small), 10 * math.isqrt(_EXACT_UP_TO)))
    exact = 1 + np.cumprod(np.maximum(1 - steps / small[:, None], 0), axis=1).sum(axis=1)
    exponent = np.sqrt(8 / (9 * np.pi * large)) + (3 * np.pi - 16) / (36 * np.pi * large)
    return np.concatenate([[1.0], exact, np.sqrt(np.pi * large / 2) * np.exp(exponent)])
