"""The squared error of any smooth formula as an inner product with one fixed summary of the rows.

With f and y scaled so that the target's limits are -1 and 1, the sum of (f - y)^2 over the rows is that of
f^2 - 2fy, plus a term that no comparison depends on. Write f^2 and -2f as Chebyshev series, with
coefficients a and b. The sum is then a.w + b.v, where w sums each polynomial over the rows and v sums y times
it. A slot is complex, so it holds both: a.w + b.v is the real part of (a + ib).(w - iv).
"""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from causym.encrypted.study import Study
from causym.formula.functions import Array

Complex = NDArray[np.complex128]

BLOCK = 32  # the terms in one ciphertext
_SPARE_DEGREES = 3  # computed only to see how much a series leaves out
_ROWS_AT_ONCE = 4096


class Expansion(NamedTuple):
    coefficients: Complex
    error: Array  # the size of what the series leaves out, which bounds the error of one row's loss
    excursion: Array  # log of the mean square of the scaled formula over the box; infinite if not finite


class Basis:
    """Products of Chebyshev polynomials of some features, up to a total degree."""

    def __init__(self, study: Study, features: tuple[str, ...], first_block: int) -> None:
        self.features, self._limits, self._target = features, study.limits, study.target
        self._degree = study.degrees[len(features) - 1]
        points = chebpts1(self._degree + 1 + _SPARE_DEGREES)
        self._orders = np.indices([len(points)] * len(features)).reshape(len(features), -1)
        self._kept = self._orders.sum(axis=0) <= self._degree
        self.size, self.terms = len(self._kept), int(self._kept.sum())  # nodes, and coefficients kept
        self.blocks = range(first_block, first_block + math.ceil(self.terms / BLOCK))
        self.nodes = {
            name: _from_unit(points, *study.limits[name])[order]
            for name, order in zip(features, self._orders, strict=True)
        }
        self._to_series = np.linalg.inv(chebvander(points, len(points) - 1)).T

    def summarise(self, columns: Mapping[str, Array]) -> Complex:
        """w - iv of these rows, padded to whole blocks."""
        summary = np.zeros(len(self.blocks) * BLOCK, complex)
        target = self._scaled(columns[self._target])
        for start in range(0, len(target), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            polynomials = np.ones((self.terms, len(target[rows])))
            for name, orders in zip(self.features, self._orders[:, self._kept], strict=True):
                polynomials *= chebvander(_to_unit(columns[name][rows], *self._limits[name]), self._degree).T[
                    orders
                ]
            summary[: self.terms] += polynomials.sum(axis=1) - 1j * (polynomials @ target[rows])
        return summary

    def expand(self, values: Array) -> Expansion:
        """a + ib of formulas whose values at the nodes are the rows of `values`."""
        with np.errstate(all="ignore"):
            scaled = self._scaled(values)
            squares = scaled**2
            a, b = self._series(squares), self._series(-2 * scaled)
            error = (np.abs(a) + np.abs(b)) @ ~self._kept
            coefficients = np.zeros((len(values), len(self.blocks) * BLOCK), complex)
            coefficients.real[:, : self.terms] = a[:, self._kept]
            coefficients.imag[:, : self.terms] = b[:, self._kept]
            excursion = np.log1p(squares.mean(axis=1))
        return Expansion(coefficients, *(np.where(np.isnan(x), np.inf, x) for x in (error, excursion)))

    def _scaled(self, values: Array) -> Array:
        low, high = self._limits[self._target]
        return (values - (low + high) / 2) * (2 / (high - low))

    def _series(self, values: Array) -> Array:
        count, side = len(values), len(self._to_series)
        for _ in self.features:  # transform the last axis, then make it the first
            values = (values.reshape(-1, side) @ self._to_series).reshape(count, -1, side).transpose(0, 2, 1)
        return values.reshape(count, -1)


class Layout:
    """Where each number lies in a share: by block, then by term, stratum and lane. Lanes are copies."""

    def __init__(self, study: Study, slots: int) -> None:
        self.bases: list[Basis] = []
        self.blocks = 0
        for count in range(1, len(study.degrees) + 1):
            for features in combinations(study.features, count):
                self.bases.append(Basis(study, features, self.blocks))
                self.blocks = self.bases[-1].blocks.stop
        self.strata = 1 << (len(study.conditions) - 1).bit_length()  # rotations sum over powers of two
        self.lanes = slots // BLOCK // self.strata

    @property
    def weights(self) -> int:
        """How many real numbers describe one stratum."""
        return 2 * sum(basis.terms for basis in self.bases)

    def basis_of(self, features: Iterable[str]) -> Basis | None:
        """The smallest basis that has these features."""
        needed = set(features)
        return next((basis for basis in self.bases if needed <= set(basis.features)), None)

    def summarise(self, groups: Iterable[Mapping[str, Array]]) -> Complex:
        """The summary of each stratum's rows, with the shape (block, term, stratum)."""
        summary = np.zeros((self.blocks * BLOCK, self.strata), complex)
        for stratum, columns in enumerate(groups):
            summary[:, stratum] = np.concatenate([basis.summarise(columns) for basis in self.bases])
        return summary.reshape(self.blocks, BLOCK, self.strata)


def _to_unit(values: Array, low: float, high: float) -> Array:
    """Onto [-1, 1]; by the logarithm where there is one, since powers are far smoother in it."""
    if low > 0:
        values, low, high = np.log(values), math.log(low), math.log(high)
    return (2 * values - low - high) / (high - low)


def _from_unit(points: Array, low: float, high: float) -> Array:
    share = (points + 1) / 2
    return low * (high / low) ** share if low > 0 else low + (high - low) * share
