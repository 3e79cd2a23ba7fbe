"""Packing many comparisons of losses into few queries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causym.encrypted.pooled.queries import Signs
from causym.encrypted.pooled.summaries import BLOCK, Complex, Layout

Indices = NDArray[np.intp]
Oracle = Callable[[Mapping[int, Complex], bool], Signs]

# Coefficients are of order 1, so a smaller difference is the rounding between two spellings of one formula.
_ROUNDING = 1e-11


class Differences(NamedTuple):
    """Differences of two losses, each within one stratum, as coefficients of the same blocks."""

    blocks: range
    coefficients: Complex  # (difference, term)
    strata: Indices


class Comparer:
    """Says which differences are negative, and counts what it asks of the oracle."""

    def __init__(
        self, layout: Layout, oracle: Oracle, after_round: Callable[[], None] = lambda: None
    ) -> None:
        self.layout, self._oracle, self._after_round = layout, oracle, after_round
        self.rounds = self.queries = self.comparisons = 0

    def within_strata(self, batches: Sequence[Differences]) -> list[Signs]:
        """Batches share a query where they fit in its lanes together."""
        lanes, end = self.layout.lanes, 0
        queries: dict[int, dict[int, Complex]] = {}
        places = []
        for blocks, coefficients, strata in batches:
            coefficients, asked = _normalised(coefficients)
            strata = strata[asked]
            columns = _ranks(strata)
            width = columns.max(initial=-1) + 1
            if end % lanes + width > lanes:  # straddling two queries would send its blocks twice
                end += -end % lanes
            query, lane = np.divmod(end + columns, lanes)
            end += width
            for number in np.unique(query):
                here = query == number
                self._fill(
                    queries.setdefault(number, {}), blocks, coefficients[here], strata[here], lane[here]
                )
            places.append((asked, (query, strata, lane)))
        answers = np.zeros((end // lanes + 1, self.layout.strata, lanes), bool)
        for number, query_blocks in queries.items():
            answers[number] = self._oracle(query_blocks, False)
        self._count(len(queries), sum(asked.sum() for asked, _ in places))
        return [_spread(asked, answers[place]) for asked, place in places]

    def across_strata(self, differences: Iterator[Complex]) -> Signs:
        """For differences summed over the strata, each with the shape (stratum, term of any block)."""
        signs, queries, comparisons = [], 0, 0
        while batch := list(islice(differences, self.layout.lanes)):
            coefficients, asked = _normalised(np.reshape(batch, (len(batch), -1)))
            slots = np.zeros((self.layout.blocks * BLOCK, self.layout.strata, self.layout.lanes), complex)
            slots[..., : len(coefficients)] = coefficients.reshape(-1, *slots.shape[1::-1]).T
            blocks = {i: block for i, block in enumerate(np.split(slots, self.layout.blocks)) if block.any()}
            answers = self._oracle(blocks, True)[0, : len(coefficients)] if blocks else asked[:0]
            signs.append(_spread(asked, answers))
            queries, comparisons = queries + bool(blocks), comparisons + len(coefficients)
        self._count(queries, comparisons)
        return np.concatenate(signs)

    def occupied_strata(self) -> Indices:
        """Those with rows. A stratum's first weight is its number of rows."""
        count = self.layout.strata
        minus_one = np.zeros((count, BLOCK), complex)
        minus_one[:, 0] = -1
        return np.flatnonzero(self.within_strata([Differences(range(1), minus_one, np.arange(count))])[0])

    def _fill(
        self, query: dict[int, Complex], blocks: range, coefficients: Complex, strata: Indices, lanes: Indices
    ) -> None:
        for block, terms in zip(blocks, np.split(coefficients.T, len(blocks)), strict=True):
            if block not in query:
                query[block] = np.zeros((BLOCK, self.layout.strata, self.layout.lanes), complex)
            query[block][:, strata, lanes] = terms

    def _count(self, queries: int, comparisons: int) -> None:
        self.rounds += bool(queries)
        self.queries += queries
        self.comparisons += int(comparisons)
        self._after_round()


def _normalised(coefficients: Complex) -> tuple[Complex, Signs]:
    """The differences that are not zero, each scaled to a largest entry of 1, and which they are."""
    largest = np.abs(coefficients).max(axis=1)
    asked = largest > _ROUNDING
    return coefficients[asked] / largest[asked, None], asked


def _ranks(labels: Indices) -> Indices:
    """For each label, how many like it came before."""
    seen = np.cumsum(labels[:, None] == np.arange(labels.max(initial=0) + 1), axis=0)
    return seen[np.arange(len(labels)), labels] - 1


def _spread(asked: Signs, answers: Signs) -> Signs:
    signs = np.zeros(len(asked), bool)
    signs[asked] = answers
    return signs
