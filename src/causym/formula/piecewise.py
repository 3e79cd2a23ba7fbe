"""Formulas that differ between groups of rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causym.core.errors import InputError
from causym.formula.conditions import (
    Condition,
    as_table,
    read_condition,
    refuse_uncovered,
    split_outside_quotes,
    variables_of,
)
from causym.formula.functions import Array
from causym.formula.parsing import check_text, parse
from causym.formula.tree import Formula

if TYPE_CHECKING:
    import sympy


class Piece(NamedTuple):
    condition: Condition
    formula: Formula


@dataclass(frozen=True, repr=False)
class Piecewise:
    """A formula for each of several conditions. A row takes the first piece whose condition it meets."""

    pieces: tuple[Piece, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        """The names used by the conditions and the formulas, in order of first appearance."""
        return variables_of(part for piece in self.pieces for part in piece)

    @property
    def size(self) -> int:
        """The summed size of the formulas. Conditions are not counted."""
        return sum(formula.size for _, formula in self.pieces)

    def evaluate(self, data: Any) -> Array:
        """One value per row of a DataFrame or of a mapping of columns. Every row must meet a condition."""
        table = as_table(data)
        result, waiting = np.empty(len(table)), np.ones(len(table), dtype=np.bool_)
        for condition, formula in self.pieces:
            rows = waiting & condition.holds(table)
            result[rows] = formula.evaluate(table[rows])
            waiting &= ~rows
        refuse_uncovered(table, waiting, variables_of(condition for condition, _ in self.pieces), "piece")
        return result

    def to_sympy(self) -> sympy.Expr:
        import sympy

        return sympy.Piecewise(*[(formula.to_sympy(), where.to_sympy()) for where, formula in self.pieces])

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        """A `cases` environment of amsmath. For matplotlib, typeset the `pieces` one by one."""
        lines = [
            f"{formula.to_latex(digits, symbols)} & {condition.to_latex(digits, symbols)}"
            for condition, formula in self.pieces
        ]
        return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}"

    def __str__(self) -> str:
        return "; ".join(f"{condition}: {formula}" for condition, formula in self.pieces)

    def __repr__(self) -> str:
        return f"Piecewise({str(self)!r})"


def piecewise(pieces: Mapping[str, str], names: Iterable[str] | None = None) -> Piecewise:
    """The equation that has, for each condition such as `female == 1 and SCR <= 0.7`, a formula."""
    if not isinstance(pieces, Mapping) or not pieces:
        raise InputError("a piecewise formula needs a mapping of at least one condition to its formula")
    return _read_pieces(pieces.items(), names)


def parse_equation(text: str, names: Iterable[str] | None = None) -> Formula | Piecewise:
    """A formula, or pieces written `condition: formula; condition: formula`, as `str` writes them."""
    check_text(text)
    if len(split_outside_quotes(text, ":")) == 1:
        return parse(text, names)
    pairs = [split_outside_quotes(piece, ":") for piece in split_outside_quotes(text, ";") if piece]
    for pair in pairs:
        if len(pair) != 2:
            raise InputError(f"a piece is written 'condition: formula', not {':'.join(pair)[:200]!r}")
    return _read_pieces(pairs, names)


def _read_pieces(pairs: Iterable[Sequence[str]], names: Iterable[str] | None) -> Piecewise:
    known = None if names is None else list(names)
    return Piecewise(tuple(Piece(read_condition(where, known), parse(text, known)) for where, text in pairs))
