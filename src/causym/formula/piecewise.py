"""Equations with one formula for each stratum of the rows."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from causym.core.errors import InputError
from causym.formula.functions import Array
from causym.formula.parsing import parse
from causym.formula.tree import Formula, number

if TYPE_CHECKING:
    import sympy

MAX_PIECES = 1000
_SIGNS = {
    "<=": (operator.le, r"\leq", ">"),
    ">=": (operator.ge, r"\geq", "<"),
    "==": (operator.eq, "=", "!="),
    "!=": (operator.ne, r"\neq", "=="),
    "<": (operator.lt, "<", ">="),
    ">": (operator.gt, ">", "<="),
}


@dataclass(frozen=True)
class Comparison:
    left: Formula
    sign: str
    right: Formula

    def negated(self) -> "Comparison":
        return Comparison(self.left, _SIGNS[self.sign][2], self.right)

    def holds(self, data: Any) -> np.ndarray:
        # 0.9 - 0.2*1 is not exactly 0.7, yet a value of 0.7 must fall on the side that was written.
        left, right = self.left.evaluate(data), self.right.evaluate(data)
        return _SIGNS[self.sign][0](np.where(np.isclose(left, right, rtol=1e-12, atol=0), right, left), right)


@dataclass(frozen=True)
class Condition:
    """Comparisons that must all hold."""

    comparisons: tuple[Comparison, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return _names(side for each in self.comparisons for side in (each.left, each.right))

    def holds(self, data: Any) -> np.ndarray:
        return np.logical_and.reduce(
            [number(1).evaluate(data) > 0, *(each.holds(data) for each in self.comparisons)]
        )

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        def written(each: Comparison) -> str:
            left, right = (side.to_latex(digits, symbols) for side in (each.left, each.right))
            return f"{left} {_SIGNS[each.sign][1]} {right}"

        return r",\ ".join(map(written, self.comparisons))

    def to_sympy(self) -> "sympy.Basic":
        import sympy

        return sympy.And(
            *(sympy.Rel(each.left.to_sympy(), each.right.to_sympy(), each.sign) for each in self.comparisons)
        )

    def __str__(self) -> str:
        return " and ".join(f"{each.left} {each.sign} {each.right}" for each in self.comparisons)


@dataclass(frozen=True)
class Piecewise:
    """Has the interface of a Formula. A row takes the first piece whose condition it meets."""

    pieces: tuple[tuple[Condition, Formula], ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return _names(part for piece in self.pieces for part in piece)

    @property
    def size(self) -> int:
        return sum(formula.size for _, formula in self.pieces)

    def evaluate(self, data: Any) -> Array:
        inside = [condition.holds(data) for condition, _ in self.pieces]
        if outside := int(np.count_nonzero(~np.logical_or.reduce(inside))):
            names = ", ".join(_names(condition for condition, _ in self.pieces))
            raise InputError(
                f"no piece of the equation covers the values of {names} in {outside} of the rows"
            )
        return np.select(inside, [formula.evaluate(data) for _, formula in self.pieces])

    def to_sympy(self) -> "sympy.Expr":
        import sympy

        return sympy.Piecewise(
            *((formula.to_sympy(), condition.to_sympy()) for condition, formula in self.pieces)
        )

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        lines = (" & ".join(part.to_latex(digits, symbols) for part in piece[::-1]) for piece in self.pieces)
        return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}"

    def __str__(self) -> str:
        return "; ".join(f"{condition}: {formula}" for condition, formula in self.pieces)


class Strata:
    """Splits written as text. A column splits by its values, and a comparison of two formulas in two."""

    def __init__(self, splits: Sequence[str] = (), names: Iterable[str] | None = None) -> None:
        names = None if names is None else list(names)
        self.splits = tuple(
            _comparison(text, names) if len(_split(text, "[<>=!]")) > 1 else parse(text, names)
            for text in splits
        )
        sides = ((each.left, each.right) if isinstance(each, Comparison) else (each,) for each in self.splits)
        self.variables = _names(side for pair in sides for side in pair)

    def conditions(self, data: Any) -> list[Condition]:
        """Every combination of the splits' sides, empty ones too, with the values that `data` has."""
        sides = [
            [each, each.negated()]
            if isinstance(each, Comparison)
            else [Comparison(each, "==", number(value)) for value in np.unique(each.evaluate(data))]
            for each in self.splits
        ]
        if (count := np.prod([float(len(each)) for each in sides])) > MAX_PIECES:
            raise InputError(f"the splits make {count:,.0f} strata, and the limit is {MAX_PIECES:,}")
        return [Condition(_settled(combination)) for combination in product(*sides)]


def piecewise(pieces: Mapping[str, str], names: Iterable[str] | None = None) -> Piecewise:
    """From conditions such as `female == 1 and SCR <= 0.7` to formulas."""
    if not 0 < len(pieces) <= MAX_PIECES:
        raise InputError(f"an equation has from 1 to {MAX_PIECES:,} pieces, not {len(pieces):,}")
    names = None if names is None else list(names)
    return Piecewise(
        tuple(
            (
                Condition(tuple(_comparison(part, names) for part in _split(condition, r"\sand\s"))),
                parse(text, names),
            )
            for condition, text in pieces.items()
        )
    )


def parse_equation(text: str, names: Iterable[str] | None = None) -> Formula | Piecewise:
    """Reads back `str` of either."""
    pieces = [_split(piece, ":") for piece in _split(text, ";")]
    if all(len(piece) == 2 for piece in pieces):
        return piecewise({piece[0]: piece[1] for piece in pieces}, names)
    return parse(text, names)


def _comparison(text: str, names: list[str] | None) -> Comparison:
    parts = _split(text, f"({'|'.join(_SIGNS)})")
    if len(parts) != 3:
        raise InputError(f"{text.strip()[:60]!r} must be two formulas joined by one of {' '.join(_SIGNS)}")
    return Comparison(parse(parts[0], names), parts[1], parse(parts[2], names))


def _settled(comparisons: Sequence[Comparison]) -> tuple[Comparison, ...]:
    """With the fixed columns' values put into the thresholds: `SCR <= 0.7`, not `SCR <= 0.9 - 0.2*female`."""
    fixed = {
        each.left.name: each.right for each in comparisons if each.sign == "==" and each.left.op == "variable"
    }

    def settled(each: Comparison) -> Comparison:
        right = each.right.substitute(fixed)
        if not right.variables:
            right = number(float(f"{right.evaluate({})[0]:.14g}"))
        return Comparison(each.left, each.sign, right)

    return tuple(map(settled, comparisons))


def _split(text: str, pattern: str) -> list[str]:
    """`re.split`, blind to what stands in backticks."""
    parts = [""]
    for index, chunk in enumerate(re.split(r"(`[^`]*`)", text)):
        first, *rest = [chunk] if index % 2 else re.split(pattern, chunk)
        parts[-1] += first
        parts += rest
    return parts


def _names(parts: Iterable[Formula | Condition]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in part.variables))
