"""Scoring every product of a weight and a term against a residual, without forming the products."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causym.formula.functions import Array
from causym.formula.tree import Formula
from causym.regression.symbolic.candidates import Work
from causym.regression.symbolic.dictionary import Terms

_LOG_LOSS_PER_SYMBOL = 0.02
_BLOCK = 200_000  # products scored at a time, so that they stay in the cache


class Hit(NamedTuple):
    """The residual is near `weight * (scale * term + shift)`."""

    merit: float  # lower is better
    weight: int
    term: Formula
    scale: float
    shift: float

    @property
    def line(self) -> Formula:
        return self.scale * self.term + self.shift if self.shift else self.scale * self.term


class Weights(NamedTuple):
    values: Array
    sizes: Array


def orthonormal(columns: Array) -> Array:
    """Orthonormal rows that span the finite rows given."""
    lengths = np.linalg.norm(columns, axis=1)
    usable = (lengths > 0) & np.isfinite(lengths)
    _, strengths, rows = np.linalg.svd(columns[usable] / lengths[usable, None], full_matrices=False)
    return rows[strengths > 1e-10]


def scan(
    target: Array, basis: Array, searches: Iterable[tuple[Weights, Terms]], count: int, work: Work
) -> list[Hit]:
    """The `count` most promising products, once the orthonormal `basis` has explained what it can.

    Grid points only approach a shape's best constants, so the hits are spread over kinds of shapes.
    """
    residual = target - (basis @ target) @ basis
    found = []
    for index, (weights, terms) in enumerate(searches):
        if len(terms) and len(weights.values):
            work.products(len(weights.values) * len(terms) * ((len(basis) + 3) * len(target) + 300))
            found += [(*entry, index, weights, terms) for entry in _best(residual, basis, weights, terms, count)]
    hits: list[Hit] = []
    taken: Counter[tuple[int, int]] = Counter()
    for merit, weight, row, shifted, kind, index, weights, terms in sorted(found, key=lambda entry: entry[0]):
        taken[index, kind] += 1
        if taken[index, kind] > 2:
            continue
        columns = weights.values[weight] * np.array([terms.values[row], np.full(len(target), float(shifted))])
        columns -= (columns @ basis.T) @ basis
        (a, b), (_, c) = columns @ columns.T + np.diag([0, 1 - shifted])
        p, q = columns @ residual
        scale, shift = (c * p - b * q) / (a * c - b * b), (a * q - b * p) / (a * c - b * b)
        if np.isfinite(scale + shift):
            hits.append(Hit(merit, weight, terms.formula(row), float(scale), float(shift)))
        if len(hits) == count:
            break
    return hits


def _best(
    residual: Array, basis: Array, weights: Weights, terms: Terms, count: int
) -> list[tuple[float, int, int, bool, int]]:
    """The merit, weight, row, need of a shift, and kind of the best product of the best groups."""
    total = residual @ residual
    step = max(_BLOCK // (len(terms) * (len(basis) + 3)), 8)
    parts = [_gains(residual, basis, weights.values[i : i + step], terms) for i in range(0, len(weights.values), step)]
    gains = np.concatenate(parts, axis=1)
    left = np.maximum(1 - np.maximum.reduceat(gains, terms.starts, axis=2) / total, 1e-9)
    merits = np.log(left) + _LOG_LOSS_PER_SYMBOL * (weights.sizes[:, None] + terms.sizes)
    merits[1] += _LOG_LOSS_PER_SYMBOL * 4
    merit = merits.min(axis=0)
    flat = merit.ravel()
    top = np.argpartition(flat, min(4 * count, flat.size - 1))[: 4 * count]
    ends = np.append(terms.starts[1:], len(terms))
    best = []
    for weight, group in (divmod(int(position), merit.shape[1]) for position in np.sort(top)):
        shifted = bool(merits[1, weight, group] < merits[0, weight, group])
        start = terms.starts[group]
        row = int(start + gains[int(shifted), weight, start : ends[group]].argmax())
        if np.isfinite(merit[weight, group]):
            best.append((float(merit[weight, group]), weight, row, shifted, int(terms.kinds[group])))
    return best


def _gains(residual: Array, basis: Array, weights: Array, terms: Terms) -> Array:
    """The squared error that each product removes: alone, and together with its bare weight."""
    weights = np.nan_to_num(weights / np.linalg.norm(weights, axis=1, keepdims=True), posinf=0, neginf=0)
    bare = weights - (weights @ basis.T) @ basis
    lengths = np.linalg.norm(bare, axis=1, keepdims=True)
    bare = np.where(lengths > 1e-7, bare / lengths, 0.0)
    probes = np.concatenate([[weights * residual, weights * bare], basis[:, None] * weights])
    dots = (probes.reshape(-1, len(residual)) @ terms.values.T).reshape(len(probes), len(weights), -1)
    energy = weights**2 @ terms.squares.T
    # The ridge keeps rounding from favouring products that the basis already spans.
    free = energy * (1 + 1e-11) - np.einsum("kij,kij->ij", dots[2:], dots[2:]) + 1e-300
    along = (bare @ residual)[:, None]
    return np.array([dots[0] ** 2 / free, along**2 + (dots[0] - along * dots[1]) ** 2 / (free - dots[1] ** 2)])
