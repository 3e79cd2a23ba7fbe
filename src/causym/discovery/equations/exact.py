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
from causym.discovery.equations.parents import Families, mask_of, members
from causym.regression.symbolic import SymbolicRegressor

# Shares of a column's variance: less than the first is no noise, and less than the second may be misfit.
_EXACT = 1e-6
_NEARLY = 0.02
_ROUNDING = 1e-9
_TIE_BREAK = 0.01
_FORMULA_ROWS = 200
_FORMULA_INPUTS = 6
_FORMULA_EFFORT = 0.1
_FORMULA_MISSES = 3
_DEPENDENCE_TERMS = 3
_MAX_PAIRS = 500
# Nats for each factor of e in the misfit, so that the simpler way to write a relation wins a close call.
_MISFIT_PRICE = 0.5


class ExactRelations:
    """`solutions[column]` holds the sets of columns that it is known to be a function of."""

    def __init__(self, families: Families, scout: Families) -> None:
        """`scout` looks for relations in some of the rows, and `families` confirms them in all."""
        self._families, self._scout, self._columns = families, scout, families.columns
        self._misses = 0
        self.solutions: list[set[int]] = [set() for _ in self._columns]
        numeric = mask_of(index for index, column in enumerate(self._columns) if column.values is not None)
        close: dict[int, list[tuple[float, int]]] = {}
        for child in members(numeric):
            if (fit := scout.best(child, numeric)).unexplained < _NEARLY:
                # Where relations overlap, the first found need not be the simplest.
                others = (scout.best(child, numeric ^ 1 << parent) for parent in members(fit.parents))
                for inputs in (each.parents for each in (fit, *others) if each.unexplained < _NEARLY):
                    close.setdefault(inputs | 1 << child, []).append((self._misfit(child, inputs), child))
        for _, (_, child), relation in sorted(
            (key.bit_count(), min(fits), key) for key, fits in close.items()
        ):
            self._record(child, relation ^ 1 << child)

    def solve(self, allowed: Sequence[int], required: Sequence[int]) -> dict[int, int]:
        """The parents of as many solved columns as can be, without a cycle."""
        known = ((child, inputs) for child, solutions in enumerate(self.solutions) for inputs in solutions)
        options = sorted(
            (each for each in known if not each[1] & ~allowed[each[0]]), key=self._simplest_first
        )
        # Only the columns of relations need be independent: any other may be their effect.
        related = {member for child, inputs in options for member in members(inputs | 1 << child)}
        dependence = _dependence(self._scout.columns)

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
            length = sum(
                inputs.bit_count() + _MISFIT_PRICE * self._misfit(child, inputs)
                for child, inputs in solved.items()
            )
            return -len(solved), round(dependence[np.ix_(free, free)].sum() / 2 + length, 3)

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

    def _simplest_first(self, relation: tuple[int, int]) -> tuple[int, float, tuple[int, int]]:
        return relation[1].bit_count(), self._misfit(*relation), relation

    def _misfit(self, child: int, inputs: int) -> float:
        factors = math.log(max(self._scout.family(child, inputs).unexplained, _ROUNDING) / _EXACT)
        # Among exact fits, one that leaves only rounding is the simpler. That breaks ties and no more.
        return round(max(factors, _TIE_BREAK * factors), 3)

    def _follows(self, child: int, inputs: int) -> bool:
        """Whether the relations known so far determine the child from these inputs."""
        while not inputs >> child & 1:
            known = (any(not each & ~inputs for each in solutions) for solutions in self.solutions)
            if not (new := mask_of(column for column, follows in enumerate(known) if follows) & ~inputs):
                return False
            inputs |= new
        return True

    def _record(self, child: int, parents: int) -> None:
        """Note the relation, if it is exact, as solved for each column that it can be solved for."""
        if any(not known & ~parents for known in self.solutions[child]):
            return
        if inputs := self._exact_inputs(child, parents):
            self.solutions[child].add(inputs)
            for other in members(inputs):
                rest = (inputs | 1 << child) ^ 1 << other
                if self._scout.family(other, rest).unexplained < _NEARLY:
                    self.solutions[other].add(rest)

    def _exact_inputs(self, child: int, parents: int) -> int:
        """The parents that an exact equation needs, or none if there is no such equation."""
        if self._is_exact(child, parents):
            for parent in members(parents):
                if self._is_exact(child, parents ^ 1 << parent):
                    parents ^= 1 << parent
            return parents
        if (
            parents.bit_count() > _FORMULA_INPUTS
            or self._misses == _FORMULA_MISSES
            or self._follows(child, parents)
        ):
            return 0
        inputs = self._formula_inputs(child, parents)
        self._misses += not inputs
        return inputs

    def _is_exact(self, child: int, inputs: int) -> bool:
        return all(fits.family(child, inputs).unexplained < _EXACT for fits in (self._scout, self._families))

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
    """For each pair, the most nats that a low curve of one saves in describing the other."""
    dependence = np.zeros((len(columns), len(columns)))
    for first, second in combinations(range(len(columns)), 2):
        left, right = (columns[index].blocks[-1][:_DEPENDENCE_TERMS] for index in (first, second))
        rows = left.shape[1]
        squares = (left @ right.T / rows) ** 2
        explained = min(max(squares[0].sum(), squares[:, 0].sum()), 1 - _EXACT)
        dependence[first, second] = dependence[second, first] = -rows / 2 * math.log(1 - explained)
    return dependence
