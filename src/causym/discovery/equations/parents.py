"""The best parents of a column among those on offer. Sets of columns are bit masks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from causym.discovery.equations.columns import Column
from causym.discovery.equations.equation import Mechanism
from causym.discovery.equations.mechanisms import fit_mechanism

MAX_PARENTS = 12
_SCREENED_TERMS = 6
# Nats that a column must promise, beyond what chance gives each of its terms, to be fitted as a parent.
_PROMISING = 2.5
_CHANCE = 1.5
_MISSES = 2
# A parent with a larger t statistic squared is not tried for removal.
_SURE = 60.0
# A column this correlated with a parent is tried in its place.
_ALIKE = 0.95
_FEW_ROWS = 100
_TRUSTED_ROWS = 2000
# A fit's fixed cost in time is about that of this many rows.
_OVERHEAD_ROWS = 700
TIE = 1e-4


def members(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def mask_of(columns: Iterable[int]) -> int:
    return sum(1 << column for column in columns)


class Family(NamedTuple):
    """A column with given parents: its cost in nats, and the parents worth adding or dropping, best first."""

    cost: float
    parents: int
    to_add: tuple[int, ...] = ()
    to_drop: tuple[int, ...] = ()
    unexplained: float = 1.0


class Families:
    """Fits each family once. `work` grows with the arithmetic done, so that no result depends on a clock."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.rows = columns[0].rows
        self.work = 0.0
        # No model is quite right, and its misfit grows with the rows as evidence does.
        self.caution = max(1.0, self.rows / _TRUSTED_ROWS)
        # With more columns, more of them fit by chance, and so does the shape of the noise in few rows.
        self._arrow_price = self.caution * (1 + math.log(len(columns))) + _FEW_ROWS / self.rows
        self._fitted: dict[tuple[int, int], Family] = {}
        screened = [
            np.concatenate(column.blocks)[: None if column.values is None else _SCREENED_TERMS]
            for column in columns
        ]
        self._bounds = np.cumsum([0, *map(len, screened)])
        terms = np.concatenate(screened) / math.sqrt(self.rows)
        self._gram = terms @ terms.T
        self._terms = terms.astype(np.float32)
        self._lines = self._terms[self._bounds[:-1]]
        correlations = self._gram[np.ix_(self._bounds[:-1], self._bounds[:-1])]
        self._alike = [mask_of(np.flatnonzero(np.abs(row) > _ALIKE).tolist()) for row in correlations]

    def family(self, child: int, parents: int) -> Family:
        if (known := self._fitted.get((child, parents))) is None:
            listed = list(members(parents))
            mechanism = fit_mechanism(self.columns[child], [self.columns[parent] for parent in listed])
            self.work += (self.rows + _OVERHEAD_ROWS) * (1 + len(listed)) ** 1.3
            doubtful = sorted(zip(mechanism.strengths.round(3).tolist(), listed, strict=True))
            known = self._fitted[child, parents] = Family(
                float(mechanism.cost) + self._arrow_price * len(listed),
                parents,
                self._promising(child, listed, mechanism),
                tuple(parent for strength, parent in doubtful if strength < _SURE * self.caution),
                mechanism.unexplained,
            )
        return known

    def best(self, child: int, allowed: int, required: int = 0) -> Family:
        """Add parents while that saves nats, then drop or swap them likewise, until neither does."""
        current = self.family(child, required)
        while True:
            while better := self.grown(child, current, allowed):
                current = better
            grown = current
            while better := self._revised(child, current, allowed, required):
                current = better
            if current is grown:
                return current

    def grown(self, child: int, current: Family, allowed: int) -> Family | None:
        """The family with one more parent, if one of the most promising saves nats."""
        misses = 0
        for parent in current.to_add:
            if allowed >> parent & 1:
                trial = self.family(child, current.parents | 1 << parent)
                if trial.cost < current.cost - TIE:
                    return trial
                misses += 1
                if misses == _MISSES:
                    break
        return None

    def _revised(self, child: int, current: Family, allowed: int, required: int) -> Family | None:
        changes = [1 << parent for parent in current.to_drop]
        for parent in members(current.parents):
            stand_ins = self._alike[parent] & allowed & ~(current.parents | 1 << child)
            changes += [1 << parent | 1 << other for other in islice(members(stand_ins), _MISSES)]
        trials = (self.family(child, current.parents ^ change) for change in changes if not change & required)
        return next((trial for trial in trials if trial.cost < current.cost - TIE), None)

    def _promising(self, child: int, parents: list[int], mechanism: Mechanism) -> tuple[int, ...]:
        """Score tests of every other column: on its own, and times each parent."""
        if not mechanism.leftovers or len(parents) >= MAX_PARENTS:
            return ()
        leftovers = np.array(mechanism.leftovers, dtype=np.float32)
        count = len(leftovers)
        leftovers = np.concatenate([leftovers, self._lines[parents] * leftovers[0]])
        leftovers -= leftovers.sum(axis=1, keepdims=True) / self.rows
        scales = self.rows / 2 / (np.einsum("ij,ij->i", leftovers, leftovers) + 1e-20)
        gains = (
            np.array([self._terms @ leftover for leftover in leftovers[:count]]) ** 2 * scales[:count, None]
        )
        if parents:
            # What a column shares with the parents cannot show in the residual, so the rest counts for more.
            overlap = self._gram[self._bounds[parents]]
            shared = overlap[:, self._bounds[parents]] + 1e-9 * np.eye(len(parents))
            gains[0] /= np.maximum(1 - (overlap * np.linalg.solve(shared, overlap)).sum(axis=0), 1e-4)
        promise = np.add.reduceat(np.maximum(gains - _CHANCE, 0).sum(axis=0), self._bounds[:-1])
        products = (self._lines @ leftovers[count:].T) ** 2 * scales[count:]
        promise += np.maximum(products - 2 * _CHANCE, 0).sum(axis=1)
        promise[[child, *parents]] = 0
        ranked = np.argsort(-promise.round(2), kind="stable")
        return tuple(ranked[: np.count_nonzero(promise > _PROMISING)].tolist())
