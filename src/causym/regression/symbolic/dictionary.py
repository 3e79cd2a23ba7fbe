"""The terms that the search chooses from, evaluated on a sample."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from causym.formula.evaluation import values
from causym.formula.functions import Array
from causym.formula.intervals import bounds
from causym.formula.simplify import power
from causym.formula.tree import Formula, apply, multiply, number, variable
from causym.regression.symbolic.candidates import Judge
from causym.regression.symbolic.families import FITTED, PLAIN, STAIRS, Family, Spread

CORE_INPUTS = 6
# How unusual each exponent is. Monomials are listed from the least unusual.
_EXPONENTS = {1: 1, -1: 1.2, 2: 1.9, -2: 2.3, 0.5: 2.8, -0.5: 3.4, 3: 3.1, -3: 3.9, 4: 4, -4: 5, 5: 5, 6: 5.5}


@dataclass(frozen=True)
class Terms:
    """Terms by row. A group holds one shape of one argument, at several points of its grid."""

    values: Array
    formula: Callable[[int], Formula]
    starts: NDArray[np.int64]  # the first row of each group
    sizes: Array  # of each group
    kinds: NDArray[np.int64]  # groups of one kind have the same shape

    @cached_property
    def squares(self) -> Array:
        return self.values**2

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def row_sizes(self) -> Array:
        return np.repeat(self.sizes, np.diff(self.starts, append=len(self)))

    @cached_property
    def row_kinds(self) -> NDArray[np.int64]:
        return np.repeat(self.kinds, np.diff(self.starts, append=len(self)))

    def smallest(self, count: int) -> Terms:
        """At most `count` of the rows, by size, each in a group of its own."""
        rows = np.argsort(self.row_sizes, kind="stable")[:count]
        kinds = self.row_kinds[rows]
        return Terms(
            self.values[rows],
            lambda row: self.formula(rows[row]),
            np.arange(len(rows)),
            self.row_sizes[rows],
            kinds,
        )

    def head(self, rows: int) -> Terms:
        groups = self.starts < rows
        return Terms(
            self.values[:rows], self.formula, self.starts[groups], self.sizes[groups], self.kinds[groups]
        )


def listed(formulas: Sequence[Formula], judge: Judge) -> Terms:
    """The formulas as they are."""
    table = np.array([judge.sample.evaluate(formula) for formula in formulas])
    sizes = np.array([judge.grammar.size(formula) * bool(formula.variables) for formula in formulas])
    rows = np.arange(len(formulas))
    return Terms(table, formulas.__getitem__, rows, sizes, rows)


def times(terms: Terms, factor: Formula, judge: Judge) -> Terms:
    """Each term multiplied by one factor."""
    return replace(
        terms,
        values=terms.values * judge.sample.evaluate(factor),
        formula=lambda row: terms.formula(row) * factor,
        sizes=terms.sizes + judge.grammar.size(factor),
    )


def shapes(
    families: Sequence[Family], arguments: Sequence[Formula], judge: Judge, frequencies: int = 12
) -> Terms:
    """Every allowed family on every argument that has no pole."""
    sample, grammar = judge.sample, judge.grammar
    ranges = {argument: ends for argument in arguments if (ends := bounds(argument, sample.box))}
    kept = list(ranges)
    u = np.array([sample.evaluate(argument) for argument in kept]).reshape(len(kept), len(sample))
    low, high = np.array(list(ranges.values())).reshape(-1, 2).T[:, :, None, None]
    deciles = np.sort(u, axis=1)[:, None, np.arange(1, 10) * len(sample) // 10]
    middle = (deciles[..., -1:] - deciles[..., :1]) / 2.7
    spread = Spread(
        low, high, np.where(middle > 0, middle, u.std(axis=1)[:, None, None]), deciles, frequencies
    )
    argument_sizes = np.array([grammar.size(argument) for argument in kept])
    families = [family for family in families if grammar.allows(grammar.spell(family.shape))]
    blocks, points = [np.empty((0, len(sample)))], [np.empty((4, 0))]
    for index, family in enumerate(families):
        grid = np.broadcast_arrays(index, np.arange(len(kept))[:, None, None], *family.grid(spread))
        point = np.array(grid, dtype=float).reshape(4, -1)
        point = point[:, np.isfinite(point).all(axis=0)]
        block = values(
            family.shape, {"u": u[point[1].astype(int)], "a": point[2, :, None], "b": point[3, :, None]}
        )
        energy = np.einsum("ij,ij->i", block, block)
        usable = (energy > 1e-150) & (energy < 1e150)
        blocks.append(block if usable.all() else block[usable])
        points.append(point[:, usable])
    table = np.concatenate(points, axis=1)
    kinds, owners = table[:2].astype(np.int64)
    starts = np.flatnonzero(np.diff(kinds * len(kept) + owners, prepend=-1))
    shape_sizes = np.array([grammar.size(family.shape) - 1 for family in families])
    judge.work.products(150 * len(kinds) * len(sample) + 2e6 * len(families))

    def formula(row: int) -> Formula:
        parts = {"u": kept[owners[row]], "a": number(table[2, row]), "b": number(table[3, row])}
        return families[kinds[row]].shape.substitute(parts)

    sizes = shape_sizes[kinds[starts]] + argument_sizes[owners[starts]]
    return Terms(np.concatenate(blocks), formula, starts, sizes, kinds[starts])


class Dictionary:
    """Monomials and shapes of the inputs, each list built when first needed.

    `names` are in order of relevance: the first few are combined most freely. A `wide` dictionary spends
    on compound arguments and fast waves what a narrow one spends on more rows.
    """

    def __init__(self, judge: Judge, names: Sequence[str], wide: bool) -> None:
        self.judge, self.wide = judge, wide
        self.variables = [variable(name) for name in names]
        self.atoms = list(self.variables)
        for atom in self.variables[:CORE_INPUTS]:
            column = judge.sample.columns[atom.name]
            # Far from zero, every monomial of an input looks like a line, and its exponential overflows.
            if abs(column.mean()) > 20 * column.std():
                self.atoms.insert(self.atoms.index(atom), atom - float(column.mean()))

    @cached_property
    def monomials(self) -> Terms:
        """Products of powers, from 1 and the inputs to the most unusual."""
        sample, grammar = self.judge.sample, self.judge.grammar
        exponents = [p for p in _EXPONENTS if grammar.allows(grammar.spell(power(variable("u"), p)))]
        limit = (500 if self.wide else 250) + len(self.atoms)
        chosen, weights, factors = np.zeros((1, 0), dtype=np.int64), np.zeros(1), []
        for rank, atom in enumerate(self.atoms):
            allowed = [p for p in exponents if bounds(power(atom, p), sample.box)]
            factors.append([number(1), *(power(atom, p) for p in allowed)])
            own = np.array([0, *(_EXPONENTS[p] + 0.01 * rank for p in allowed)])
            # One more plain factor is less unusual than the first.
            total = weights[:, None] + own - 0.3 * np.outer(np.count_nonzero(chosen, axis=1) > 1, own > 0)
            if rank >= CORE_INPUTS:  # the input itself stays near the top; its compounds do not
                total[:, 1:] += 0.05 * rank
                total[0, 1] = own[1]
            best = np.argsort(total, axis=None, kind="stable")[:limit]
            chosen = np.column_stack([chosen[best // len(own)], best % len(own)])
            weights = total.ravel()[best]
        table = np.ones((len(chosen), len(sample)))
        for options, picks in zip(factors, chosen.T, strict=True):
            used = np.flatnonzero(picks)
            table[used] *= np.array([sample.evaluate(option) for option in options])[picks[used]]
        table[~(np.einsum("ij,ij->i", table, table) < 1e150)] = 0
        self.judge.work.products(50 * table.size + 4e6 * len(self.atoms))

        def formula(row: int) -> Formula:
            return multiply(
                *[options[pick] for options, pick in zip(factors, chosen[row], strict=True) if pick]
            )

        return Terms(table, formula, np.arange(len(table)), 2 * weights, np.zeros(len(table), dtype=np.int64))

    @cached_property
    def calls(self) -> list[Formula]:
        """Elementary functions of single inputs."""
        box = self.judge.sample.box
        return [
            call
            for atom in self.variables[:CORE_INPUTS]
            for op in ("log", "sin", "cos", "exp")
            if self.judge.grammar.allows(call := apply(op, atom)) and bounds(call, box)
            if op == "log" or max(map(abs, box[atom.name])) < 30
        ]

    def _compounds(self, products: int) -> list[Formula]:
        """Arguments other than single inputs."""
        core = self.atoms[:CORE_INPUTS]
        rows = range(len(self.atoms) + 1, min(len(self.atoms) + 1 + products, len(self.monomials)))
        pairs = [(a, b) for a, b in combinations(core, 2) if a.variables != b.variables]
        calls = [call for call in self.calls if call.args[0] in core[:3]]
        if len(core) <= 2:  # room for shapes of shapes, whose inner constants the fit then adjusts
            ranges = {atom: self.judge.sample.box[atom.variables[0]] for atom in core}
            rates = {atom: 3.5 / (high - low) for atom, (low, high) in ranges.items()}
            calls += [apply("exp", sign * rate * atom) for atom, rate in rates.items() for sign in (1, -1)]
        sums = [a - b for a, b in pairs] + [a + b for a, b in pairs]
        scaled = [(a - b) / c for a, b in pairs for c in core if c not in (a, b)]
        return [*map(self.monomials.formula, rows), *sums[: products // 2], *scaled[: products // 4], *calls]

    @cached_property
    def plain(self) -> Terms:
        """Functions with no constants."""
        core = self.atoms[: CORE_INPUTS if self.wide else 3]
        sums = [a**2 + b**2 for a, b in combinations(core, 2)]
        if self.wide:
            first = [self.monomials.formula(row) for row in range(min(len(self.monomials), 22))]
            whole = [term for term in first if "sqrt" not in str(term) and term.size < 4]
            pairs = [(a, b) for a, b in combinations(whole, 2) if a.op == "number" or b.op != "variable"]
            sums += [total for a, b in pairs[: 60 // len(core)] for total in (a + b, a - b)]
        arguments = [*self.atoms[:12], *self._compounds(50 if self.wide else 8), *sums]
        return shapes(PLAIN, arguments, self.judge)

    @cached_property
    def simple(self) -> Terms:
        """Functions of one input, with constants."""
        return shapes(FITTED + STAIRS, self.atoms[:10], self.judge, frequencies=32 if self.wide else 6)

    @cached_property
    def compound(self) -> Terms:
        """Functions of compound arguments, with constants."""
        return shapes(FITTED, self._compounds(28) if self.wide else [], self.judge, frequencies=10)
