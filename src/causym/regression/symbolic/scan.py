"""Scoring every product of a weight and a term against a residual, without forming the products."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causym.formula.functions import Array
from causym.formula.tree import Formula
from causym.regression.symbolic.candidates import Work
from causym.regression.symbolic.dictionary import Terms
from causym.regression.symbolic.sparse import unit_rows

_MERIT_PER_SYMBOL = 0.04
# A grid point can miss this share of what its shape would explain, so smaller differences count for little.
_GRID_ERROR = 0.02
_BLOCK = 200_000  # products scored at a time, so that they stay in the cache


class Weights(NamedTuple):
    values: Array
    sizes: Array


class Hit(NamedTuple):
    """The residual is near `weight * (scale * term + shift)`."""

    weight: int
    term: Formula
    scale: float
    shift: float

    @property
    def line(self) -> Formula:
        return self.scale * self.term + self.shift if self.shift else self.scale * self.term


class _Product(NamedTuple):
    merit: float  # lower is better
    search: int
    weight: int
    row: int
    shifted: bool
    kind: int


def orthonormal(columns: Array) -> Array:
    """Orthonormal rows that span the finite rows given."""
    _, strengths, rows = np.linalg.svd(unit_rows(columns), full_matrices=False)
    return rows[strengths > 1e-10]


def scan(
    target: Array,
    basis: Array,
    searches: list[tuple[Weights, Terms]],
    count: int,
    work: Work,
    favoured: int = 1,
) -> list[Hit]:
    """The `count` most promising products, once the orthonormal `basis` has explained what it can.

    Among so many products some fit by luck, so each of the first `favoured` weights gets extra hits.
    """
    residual = target - (basis @ target) @ basis
    found = []
    for index, (weights, terms) in enumerate(searches):
        if len(terms) and len(weights.values):
            work.products(len(weights.values) * len(terms) * ((len(basis) + 3) * len(target) + 600))
            found += _best(residual, basis, weights, terms, index, count, favoured)
    found.sort()
    chosen = _varied(found, per_kind=2)[: count // 2]
    for weight in range(favoured):
        own = (product for product in found if product.weight == weight and product not in chosen)
        chosen += _varied(own, per_kind=1)[: max(count // (favoured + 1), 4)]
    hits = []
    for product in sorted(chosen):
        weights, terms = searches[product.search]
        term = terms.values[product.row]
        columns = weights.values[product.weight] * np.array([term, np.full_like(term, product.shifted)])
        columns -= (columns @ basis.T) @ basis
        (a, b), (_, c) = columns @ columns.T
        p, q = columns @ residual
        scale = (p - b / c * q) / (a - b / c * b) if product.shifted else p / a
        shift = (q - b * scale) / c if product.shifted else 0.0
        if np.isfinite(scale + shift):
            hits.append(Hit(product.weight, terms.formula(product.row), float(scale), float(shift)))
    return hits


def _varied(products: Iterable[_Product], per_kind: int) -> list[_Product]:
    taken: Counter[tuple[int, int]] = Counter()
    kept = []
    for product in products:
        taken[product.search, product.kind] += 1
        if taken[product.search, product.kind] <= per_kind:
            kept.append(product)
    return kept


def _best(
    residual: Array, basis: Array, weights: Weights, terms: Terms, search: int, count: int, favoured: int
) -> list[_Product]:
    """The best product of each of the best pairs of a weight and a group of terms."""
    step = max(_BLOCK // (len(terms) * (len(basis) + 3)), 8)
    blocks = (weights.values[start : start + step] for start in range(0, len(weights.values), step))
    gains = np.concatenate([_gains(residual, basis, block, terms) for block in blocks], axis=1)
    grouped = gains if len(terms.starts) == len(terms) else np.maximum.reduceat(gains, terms.starts, axis=2)
    left = np.maximum(1 - grouped / (residual @ residual), 1e-12)
    merits = np.log(left + _GRID_ERROR) + 0.15 * np.log(left)
    merits[1] += 4 * _MERIT_PER_SYMBOL
    merit = merits.min(axis=0) + _MERIT_PER_SYMBOL * (weights.sizes[:, None] + terms.sizes)
    overall = np.argpartition(merit, min(count, merit.size - 1), axis=None)[:count]
    ends = np.append(terms.starts[1:], len(terms))
    best = []
    own = merit[:favoured].argsort(axis=1)[:, : count // 2 + 2]
    own += np.arange(len(own))[:, None] * merit.shape[1]
    for position in np.union1d(overall, own).tolist():
        weight, group = divmod(position, merit.shape[1])
        shifted = bool(merits[1, weight, group] < merits[0, weight, group])
        row = int(terms.starts[group])
        row += int(gains[int(shifted), weight, row : ends[group]].argmax())
        if merit[weight, group] < np.inf:
            best.append(
                _Product(float(merit[weight, group]), search, weight, row, shifted, int(terms.kinds[group]))
            )
    return best


def _gains(residual: Array, basis: Array, weights: Array, terms: Terms) -> Array:
    """The squared error that each product removes: alone, and together with its bare weight."""
    weights = unit_rows(weights)
    bare = unit_rows(weights - (weights @ basis.T) @ basis, least=1e-7)
    probes = np.concatenate([[weights * residual, weights * bare], basis[:, None] * weights])
    dots = (probes.reshape(-1, len(residual)) @ terms.values.T).reshape(len(probes), len(weights), -1)
    energy = weights**2 @ terms.squares.T
    # The ridge keeps rounding from favouring products that the basis already spans.
    free = energy * (1 + 1e-11) - np.einsum("kij,kij->ij", dots[2:], dots[2:]) + 1e-300
    along = (bare @ residual)[:, None]
    return np.array(
        [dots[0] ** 2 / free, along**2 + (dots[0] - along * dots[1]) ** 2 / (free - dots[1] ** 2)]
    )
