"""The training rows of a search: its features, its target and its strata."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from causym.formula.conditions import Condition
from causym.formula.functions import Array
from causym.formula.intervals import Box, widened
from causym.formula.piecewise import Piece, Piecewise
from causym.formula.strata import Strata, Stratum
from causym.formula.tree import Formula

_MARGIN = 0.1  # of a feature's range, for the new rows that fall just outside it
_SAMPLED_PER_STRATUM = 32


class Rows(NamedTuple):
    inputs: Array  # a row for each feature
    target: Array


class Sample(NamedTuple):
    """Rows in the order of their strata, and the same rows stratum by stratum."""

    pooled: Rows
    strata: list[Rows]


@dataclass(frozen=True)
class Cohort:
    table: pd.DataFrame
    features: tuple[str, ...]
    target: Array
    splits: Strata
    min_stratum_rows: int
    seed: int

    @cached_property
    def strata(self) -> list[Stratum]:
        return self.splits.divide(self.table)

    @cached_property
    def sizes(self) -> Array:
        return np.array([len(stratum.rows) for stratum in self.strata], dtype=np.float64)

    @cached_property
    def large(self) -> list[int]:
        """The strata with enough rows for constants of their own."""
        return np.flatnonzero(self.sizes >= self.min_stratum_rows).tolist()

    @cached_property
    def box(self) -> Box:
        """The range of each feature, with a margin that never crosses zero."""
        return {
            name: widened(column, _MARGIN) for name, column in zip(self.features, self._inputs, strict=True)
        }

    @cached_property
    def whole(self) -> Sample:
        return self._take([stratum.rows for stratum in self.strata])

    def sample(self, rows: int) -> Sample:
        """About `rows` random rows, with no stratum left short."""
        if rows >= len(self.target):
            return self.whole
        random = np.random.default_rng(self.seed)
        least = max(_SAMPLED_PER_STRATUM, self.min_stratum_rows)
        counts = np.maximum(np.ceil(rows * self.sizes / len(self.target)), least).astype(int)
        return self._take([random.permutation(s.rows)[:n] for s, n in zip(self.strata, counts, strict=True)])

    def equation(self, formulas: Sequence[Formula], splits: Collection[int]) -> Formula | Piecewise:
        """The equation with a formula for each stratum, where only the numbered `splits` tell them apart."""
        if not self.splits:
            return formulas[0]
        kept = tuple(sorted(splits))
        sides = [tuple(stratum.sides[split] for split in kept) for stratum in self.strata]
        by_sides = dict(zip(sides, formulas, strict=True))
        pieces = [Piece(where, by_sides[key]) for key, where in self._conditions(kept) if key in by_sides]
        return Piecewise(tuple(pieces))

    def _conditions(self, splits: tuple[int, ...]) -> list[tuple[tuple[int, ...], Condition]]:
        if splits not in self._coarser:
            strata = Strata([self.splits.texts[split] for split in splits], self.table.columns)
            self._coarser[splits] = strata.divide(self.table)
        return [(stratum.sides, stratum.condition) for stratum in self._coarser[splits]]

    @cached_property
    def _coarser(self) -> dict[tuple[int, ...], list[Stratum]]:
        return {tuple(range(len(self.splits))): self.strata}

    @cached_property
    def _inputs(self) -> Array:
        return self.table[list(self.features)].to_numpy(np.float64).T

    def _take(self, groups: Iterable[np.ndarray]) -> Sample:
        chosen = list(groups)
        pooled, *strata = [
            Rows(np.ascontiguousarray(self._inputs[:, rows]), self.target[rows])
            for rows in (np.concatenate(chosen), *chosen)
        ]
        return Sample(pooled, strata)
