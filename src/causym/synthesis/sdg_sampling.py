"""MIIC-SDG's rules for drawing a column from its parents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causym.discovery.miic import cut_points
from causym.graph import Graph
from causym.synthesis.columns import Column, Floats, Indices, spread
from causym.synthesis.forest import Forest
from causym.synthesis.groups import draw_donors, level_scores
from causym.synthesis.imputation import impute

_MOST_DISCRETE_VALUES = 8
_FEWEST_ROWS_FOR_FREQUENCIES = 6


def is_continuous(column: Column) -> bool:
    return column.numeric and column.distinct > _MOST_DISCRETE_VALUES


@dataclass(frozen=True)
class Sampler:
    """Draws the numbers of continuous columns and the codes of discrete ones."""

    rows: int
    noise: float
    standardise: bool
    forest: Forest
    rng: np.random.Generator

    def sample(self, columns: Sequence[Column], dag: Graph) -> list[pd.Series]:
        continuous = [column for column in columns if is_continuous(column)]
        discrete = [column for column in columns if not is_continuous(column)]
        training: dict[Column, np.ndarray] = {column: column.codes for column in discrete}
        training.update(zip(continuous, impute(continuous, discrete, self.rng), strict=True))

        named = {column.name: column for column in columns}
        drawn: dict[Column, np.ndarray] = {}
        for name in dag.causal_order():
            child = named[name]
            # A parent's training values are followed by its synthetic ones, so that both are coded alike.
            parents = {
                parent: np.concatenate([training[parent], drawn[parent]])
                for parent in map(named.__getitem__, dag.parents(name))
            }
            draw = self._child if parents else self._root
            drawn[child] = draw(child, training[child], parents)
        return [
            (column.from_numbers if is_continuous(column) else column.from_codes)(drawn[column])
            for column in columns
        ]

    def _root(self, column: Column, target: np.ndarray, _: object) -> np.ndarray:
        values = self.rng.choice(target, self.rows)
        return values + self._noise(column) if is_continuous(column) else values

    def _child(self, child: Column, target: np.ndarray, parents: dict[Column, np.ndarray]) -> np.ndarray:
        if sum(map(is_continuous, parents)) > (1 if is_continuous(child) else 2):
            values = self._from_forest(target, parents, np.arange(self.rows))
        else:
            binned = {
                parent: _bins(values, target) if is_continuous(parent) else values
                for parent, values in parents.items()
            }
            values = self._from_strata(child, target, binned)
        if not is_continuous(child):
            return values
        whole = np.array_equal(target, np.rint(target))
        return np.clip(np.rint(values) if whole else values, target.min(), target.max())

    def _from_strata(self, child: Column, target: np.ndarray, binned: dict[Column, Indices]) -> np.ndarray:
        strata = np.zeros(len(target) + self.rows, np.intp)
        for codes in binned.values():
            strata = pd.factorize(strata * (codes.max() + 1) + codes)[0]
        known, wanted = np.split(strata, [len(target)])
        sizes = np.bincount(known, minlength=strata.max() + 1)
        enough = sizes[wanted] >= (1 if is_continuous(child) else _FEWEST_ROWS_FOR_FREQUENCIES)

        values = np.zeros(self.rows, target.dtype)
        values[enough] = target[draw_donors(known, wanted[enough], self.rng)]
        if is_continuous(child):
            varied = pd.Series(target).groupby(known).nunique() > 1
            values += self._noise(child) * np.isin(wanted, varied.index[varied])
        if len(sparse := np.flatnonzero(~enough)):
            values[sparse] = self._from_forest(target, binned, sparse)
        return values

    def _from_forest(
        self, target: np.ndarray, parents: dict[Column, np.ndarray], rows: Indices
    ) -> np.ndarray:
        size = len(target)
        ordered = [
            values if parent.numeric else level_scores(values[:size], parent.levels, target)[values]
            for parent, values in parents.items()
        ]
        predictors = np.column_stack(ordered).astype(float)
        return self.forest.predict(predictors[:size], target, predictors[size + rows])

    def _noise(self, column: Column) -> Floats:
        # Only the noise depends on units, so scaling it is the same as standardising the column.
        unit = spread(column.numbers) if self.standardise else 1.0
        return self.rng.normal(0, self.noise * unit, self.rows)


def _bins(parent: Floats, target: Floats | Indices) -> Indices:
    """The bins, closed on the right, in which the parent tells the most about the target."""
    pair = pd.DataFrame({"parent": parent[: len(target)], "target": target})
    cuts = cut_points(pair, "parent", "target", discrete=() if target.dtype.kind == "f" else ("target",))
    return np.searchsorted(cuts["parent"], parent)
