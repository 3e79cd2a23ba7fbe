"""Sequential CART, as in synthpop (Nowok, Raab and Dibben, 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causym.core.options import check_count, check_number
from causym.synthesis.columns import (
    MAX_LEVELS,
    Column,
    Floats,
    Indices,
    assemble,
    check_request,
    read_columns,
    standardised,
)
from causym.synthesis.groups import draw_donors, level_scores
from causym.synthesis.tree import Tree

_COLLINEAR = 0.99999
# Up to this many levels, each two-way partition is a predictor of its own: at most 63 of them.
_MOST_LEVELS_TO_ENUMERATE = 7


def cart(
    table: pd.DataFrame,
    rows: int,
    *,
    seed: int = 0,
    min_leaf: int = 5,
    complexity: float = 1e-8,
    max_levels: int = MAX_LEVELS,
) -> pd.DataFrame:
    """Draw the columns from left to right, each from the leaves of a tree on the earlier ones.

    Every synthetic value is a training value, and gaps are synthesised too. A leaf holds at least `min_leaf`
    rows, and a split must save `complexity` times the root's risk. A column with more than `max_levels`
    categories is refused.
    """
    check_count("min_leaf", min_leaf, 1)
    check_number("complexity", complexity, 0, 1)
    columns = read_columns(check_request(table, rows, seed), max_levels)
    sequence = _Sequence(rows, min_leaf, complexity, np.random.default_rng(seed), {})
    return assemble(table, [column.from_rows(sequence.add(column)) for column in columns])


@dataclass(frozen=True)
class _Sequence:
    """The modelled columns so far, each with the training row that gave every synthetic row its value."""

    rows: int
    min_leaf: int
    complexity: float
    rng: np.random.Generator
    donors: dict[Column, Indices]

    def add(self, column: Column) -> Indices:
        """The donors of the next column."""
        if column.levels == 1:
            return np.zeros(self.rows, np.intp)
        for earlier, donors in self.donors.items():
            if _collinear(earlier, column):
                return earlier.first_rows[earlier.codes[donors]]

        everyone = np.arange(len(column.codes))
        if not column.numeric:
            donors = self._draw(column.codes, everyone)
        elif not column.missing.any():
            donors = self._draw(column.numbers, everyone)
        else:
            gaps = self._draw(column.missing.astype(np.intp), everyone)
            donors = np.where(
                column.missing[gaps], gaps, self._draw(column.numbers, everyone[~column.missing])
            )
        self.donors[column] = donors
        return donors

    def _draw(self, values: Floats | Indices, training: Indices) -> Indices:
        """Donors among the rows of `training`, by a tree for `values` that is fitted on those rows."""
        if not self.donors:
            return self.rng.choice(training, self.rows)
        target = values[training]
        blocks = [_predictors(column, target, training) for column in self.donors]
        predictors = _gather(blocks, [training] * len(blocks))
        tree = Tree(predictors, target, self.min_leaf, self.complexity, int(self.rng.integers(2**32)))
        reached = tree.leaves(_gather(blocks, list(self.donors.values())))
        return training[draw_donors(tree.leaves(predictors), reached, self.rng)]


def _gather(blocks: Sequence[Floats], rows: Sequence[Indices]) -> Floats:
    return np.hstack([block[chosen] for block, chosen in zip(blocks, rows, strict=True)])


def _collinear(first: Column, second: Column) -> bool:
    if not (first.numeric and second.numeric and np.array_equal(first.missing, second.missing)):
        return False
    x, y = (standardised(column.numbers[~column.missing]) for column in (first, second))
    return bool(abs(np.mean(x * y)) >= _COLLINEAR)


def _predictors(column: Column, target: Floats | Indices, training: Indices) -> Floats:
    """The column as one or more numeric predictors, for every row of the table."""
    if column.numeric:
        if not column.missing.any():
            return column.numbers[:, None]
        filled = np.where(column.missing, np.nanmedian(column.numbers), column.numbers)
        return np.column_stack([column.missing, filled])
    if column.levels <= _MOST_LEVELS_TO_ENUMERATE:
        partitions = np.arange(1, 2 ** (column.levels - 1))
        return (partitions >> column.codes[:, None] & 1).astype(float)
    return level_scores(column.codes[training], column.levels, target)[column.codes, None]
