"""Least squares that chooses how many leading terms of each block to use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causym.core.compiled import cached

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

# A term with less than this share of its own left is collinear with those in use.
_COLLINEAR = 1e-9
# Below this share of the target's variance, a residual is rounding error.
_ROUNDING = 1e-12


class Selection(NamedTuple):
    """The terms in use, with their coefficients and t statistics squared, and their price in nats."""

    used: Indices
    coefficients: Floats
    strengths: Floats
    price: float


class Design:
    """A constant, then blocks of terms, one term per row. Within a block the simplest terms come first.

    Each term in use costs `term_price` nats, and each block in use its entry of `block_prices` more.
    """

    def __init__(self, rows: int, blocks: list[Floats], block_prices: list[float], term_price: float) -> None:
        self.terms = np.concatenate([np.ones((1, rows)), *blocks])
        self.bounds = np.cumsum([1, *map(len, blocks)])
        self._block_prices = np.array(block_prices, dtype=float)
        self._term_price = term_price
        self._gram: Floats | None = None

    def select(self, target: Floats, weights: Floats | None = None, known_scale: bool = False) -> Selection:
        """With `known_scale`, the weights are the inverse variances and not only in proportion to them."""
        if weights is None:
            if self._gram is None:
                self._gram = self.terms @ self.terms.T
            gram, terms = self._gram, self.terms
        else:
            root = np.sqrt(weights)
            terms, target = self.terms * root, target * root
            gram = terms @ terms.T
        size = len(gram)
        swept = np.empty((size + 1, size + 1))
        swept[:size, :size] = gram
        swept[size, :size] = swept[:size, size] = terms @ target
        swept[size, size] = target @ target
        active = np.zeros(size, np.bool_)
        price = _choose(
            swept, active, self.bounds, self._block_prices, self._term_price, len(target), known_scale
        )
        used = active.nonzero()[0]
        coefficients, inverse = swept[size, used], -swept[used, used]
        variance = 1.0 if known_scale else max(swept[size, size] / len(target), 1e-300)
        return Selection(used, coefficients, coefficients**2 / inverse / variance, price)

    def predict(self, selection: Selection) -> Floats:
        return selection.coefficients @ self.terms[selection.used]


@cached(fastmath={"contract"}, error_model="numpy")
def _sweep(matrix: Floats, size: int, pivot: int | np.int64, sign: float) -> None:
    """Take a term into the regression (`sign` 1) or out of it (-1), as in Goodnight's sweep operator."""
    scale = 1.0 / matrix[pivot, pivot]
    source = matrix[pivot]
    for i in range(size):
        if i != pivot:
            row = matrix[i]
            factor = row[pivot] * scale
            for j in range(size):
                row[j] -= factor * source[j]
            row[pivot] = sign * factor
    for j in range(size):
        source[j] *= sign * scale
    source[pivot] = -scale


@cached(error_model="numpy")
def _choose(
    swept: Floats,
    active: NDArray[np.bool_],
    bounds: Indices,
    block_prices: Floats,
    term_price: float,
    rows: int,
    known_scale: bool,
) -> float:
    """Lengthen or shorten one block at a time while that saves nats. Returns the price of what is in use."""
    last = len(swept) - 1
    least = np.empty(last)
    for term in range(last):
        least[term] = _COLLINEAR * swept[term, term]
    floor = _ROUNDING * swept[last, last] + 1e-300
    _sweep(swept, last + 1, np.int64(0), 1.0)  # A literal 0 would be compiled separately.
    active[0] = True
    lengths = np.zeros(len(block_prices), np.int64)
    trial = np.empty((last + 1, last + 1))
    count, paid = 0, 0.0
    for _ in range(4 * last):
        best_saving, best_block, best_length, best_price, best_count = 1e-6, -1, 0, 0.0, 0
        before = max(swept[last, last], floor)
        for block in range(len(lengths)):
            start, length = bounds[block], lengths[block]
            for step in (1, -1):
                first = start + length - (step < 0)
                size = bounds[block + 1] - first if step > 0 else length
                for i in range(size + 1):
                    row = first + step * i if i < size else last
                    for j in range(i, size):
                        trial[i, j] = swept[row, first + step * j]
                    trial[i, size] = swept[row, last]
                terms = count
                for i in range(size):
                    term = first + step * i
                    if active[term] if step < 0 else trial[i, i] > least[term]:
                        terms += step
                        for j in range(i + 1, size + 1):
                            factor = trial[i, j] / trial[i, i]
                            for k in range(j, size + 1):
                                trial[j, k] -= factor * trial[i, k]
                    if 3 * terms > rows:
                        break
                    after, new_length = max(trial[size, size], floor), length + step * (i + 1)
                    # Few rows per term make a fit look better than it is (as in the corrected AIC).
                    price = term_price * (terms - count) + block_prices[block] * (
                        (new_length > 0) - (length > 0)
                    )
                    price += terms * (terms + 1) / (rows - terms) - count * (count + 1) / (rows - count)
                    saving = (before - after if known_scale else rows * np.log(before / after)) / 2 - price
                    if saving > best_saving + 1e-6:
                        best_saving, best_block, best_length = saving, block, new_length
                        best_price, best_count = price, terms
        if best_block < 0:
            break
        start, length = bounds[best_block], lengths[best_block]
        for term in range(start + min(length, best_length), start + max(length, best_length)):
            if active[term] or (best_length > length and swept[term, term] > least[term]):
                _sweep(swept, last + 1, term, -1.0 if active[term] else 1.0)
                active[term] = not active[term]
        lengths[best_block], count, paid = best_length, best_count, paid + best_price
    return paid
