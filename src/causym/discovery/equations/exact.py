"""Exact relations: which columns are functions of others, and of which.

Likelihood cannot choose the column that such a relation should be solved for, since every choice leaves no
noise. The choice here leaves the remaining columns most nearly independent.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from causym.discovery.equations.columns import Column
from causym.discovery.equations.orders import ancestors
from causym.discovery.equations.parents import Families, Family, mask_of, members
from causym.regression.symbolic import SymbolicRegressor

# Shares of a column's variance. Less than the first is no noise; less than the second may be a misfit of curves.
_EXACT = 1e-6
_NEARLY = 0.02
_FORMULA_ROWS = 200
_FORMULA_INPUTS = 6
_FORMULA_EFFORT = 0.1
_FORMULA_MISSES = 6
_DEPENDENCE_TERMS = 3
_MAX_PAIRS = 500


class ExactRelations:
    """`solutions[column]` holds the sets of columns that it is known to be a function of."""

    def __init__(self, families: Families) -> None:
        self._families, self._columns = families, families.columns
        self._misses = 0
        self._inputs: dict[tuple[int, int], int] = {}
        self.solutions: list[set[int]] = [set() for _ in self._columns]
        numeric = mask_of(index for index, column in enumerate(self._columns) if column.values is not None)
        fits = {child: families.best(child, numeric) for child in members(numeric)}
        for child in sorted(fits, key=lambda child: round(math.log(fits[child].unexplained + 1e-10), 3)):
            self._record(child, fits[child])
        # Where relations overlap, the first found need not be the shortest.
        for child, solutions in enumerate(self.solutions):
            for left_out in {member for inputs in solutions for member in members(inputs)}:
                other = families.best(child, numeric ^ 1 << left_out)
                if other.unexplained < _EXACT:
                    self._record(child, other)

    def solve(self, allowed: Sequence[int], required: Sequence[int]) -> dict[int, int]:
        """The parents of as many solved columns as can be, without a cycle."""
        options = [
            (child, inputs)
            for child, solutions in enumerate(self.solutions)
            for inputs in sorted(solutions, key=lambda inputs: (inputs.bit_count(), inputs))
            if not inputs & ~allowed[child]
        ]
        # Only the columns of relations need be independent: any other may be their effect.
        related = {member for child, inputs in options for member in members(inputs | 1 << child)}
        dependence = _dependence(self._columns)

        def adopt(preferred: list[tuple[int, int]]) -> dict[int, int]:
            solved: dict[int, int] = {}
            parents = list(required)
            for child, inputs in preferred:
                if child in solved or any(ancestors(parents, each) >> child & 1 for each in members(inputs)):
                    continue
                solved[child] = parents[child] = inputs | required[child]
            return solved

        def rank(solved: dict[int, int]) -> tuple[int, float]:
            free = sorted(related - solved.keys())
            arrows = sum(inputs.bit_count() for inputs in solved.values())
            return -len(solved), round(dependence[np.ix_(free, free)].sum() / 2 + arrows, 3)

        best = adopt(options)
        # Putting two solutions first at once gets past a relation that overlaps another.
        while True:
            unused = [option for option in options if option not in best.items()]
            firsts = [[option] for option in unused]
            firsts += [[one, two] for one, two in combinations(unused, 2) if _overlap(one, two)][:_MAX_PAIRS]
            trials = (adopt([*first, *best.items(), *options]) for first in firsts)
            if (better := min((best, *trials), key=rank)) is best:
                return best
            best = better

    def _record(self, child: int, family: Family) -> None:
        """Note the relation, if it is exact, as solved for each column that it can be solved for."""
        if any(not known & ~family.parents for known in self.solutions[child]):
            return
        if inputs := self._exact_inputs(child, family):
            self.solutions[child].add(inputs)
            for other in members(inputs):
                rest = (inputs | 1 << child) ^ 1 << other
                if self._exact_inputs(other, self._families.family(other, rest)) == rest:
                    self.solutions[other].add(rest)

    def _exact_inputs(self, child: int, family: Family) -> int:
        """The parents that an exact equation needs, or none if there is no such equation."""
        if family.unexplained < _EXACT:
            for parent in members(family.parents):
                smaller = self._families.family(child, family.parents ^ 1 << parent)
                if smaller.unexplained < _EXACT:
                    return self._exact_inputs(child, smaller)
            return family.parents
        if family.unexplained > _NEARLY or family.parents.bit_count() > _FORMULA_INPUTS:
            return 0
        if (child, family.parents) not in self._inputs and self._misses < _FORMULA_MISSES:
            inputs = self._inputs[child, family.parents] = self._formula_inputs(child, family.parents)
            self._misses += not inputs
        return self._inputs.get((child, family.parents), 0)

    def _formula_inputs(self, child: int, parents: int) -> int:
        table = pd.DataFrame(
            {str(index): self._columns[index].values for index in members(parents | 1 << child)}
        )
        target = table.pop(str(child))
        some = slice(None, None, math.ceil(len(table) / _FORMULA_ROWS))
        search = SymbolicRegressor(stop_loss=_EXACT / 100, effort=_FORMULA_EFFORT)
        formula = search.fit(table[some], target[some]).formula_
        exact = np.mean((formula.evaluate(table) - target.to_numpy()) ** 2) < _EXACT
        return mask_of(map(int, formula.variables)) if exact else 0


def _overlap(one: tuple[int, int], two: tuple[int, int]) -> bool:
    return one[0] != two[0] and bool((one[1] | 1 << one[0]) & (two[1] | 1 << two[0]))


def _dependence(columns: Sequence[Column]) -> np.ndarray:
    """For each pair, the nats that a low curve of one saves in describing the other, whichever way saves more."""
    dependence = np.zeros((len(columns), len(columns)))
    for first, second in combinations(range(len(columns)), 2):
        left, right = (columns[index].blocks[-1][:_DEPENDENCE_TERMS] for index in (first, second))
        rows = left.shape[1]
        squares = (left @ right.T / rows) ** 2
        explained = min(max(squares[0].sum(), squares[:, 0].sum()), 1 - _EXACT)
        dependence[first, second] = dependence[second, first] = -rows / 2 * math.log(1 - explained)
    return dependence
