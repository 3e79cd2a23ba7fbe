"""The expression tree, and the constructors that keep it in normal form.

Sums and products are flat and hold any number of operands, so a long polynomial is a shallow tree. A
product keeps its numbers in one leading coefficient; `-x` is `-1*x`, and `a/b` is `a*inv(b)`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from causym.core.errors import InputError

if TYPE_CHECKING:
    import sympy

    from causym.formula.functions import Array


@dataclass(frozen=True, repr=False)
class Formula:
    """An immutable expression over named variables. Build one with `parse`, or with `+ - * / **`.

    `op` is "number", "variable", "add", "mul" or the name of a function.
    """

    op: str
    args: tuple[Formula, ...] = ()
    value: float = 0.0
    name: str = ""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The names used, in order of first appearance."""
        if self.op == "variable":
            return (self.name,)
        return tuple(dict.fromkeys(name for arg in self.args for name in arg.variables))

    @property
    def size(self) -> int:
        """The number of variables, numbers and operators as written; `x^2` is one operator on `x`."""
        from causym.formula.complexity import complexity

        return round(complexity(self, {}))

    def evaluate(self, data: Any) -> Array:
        """One value per row of a DataFrame or of a mapping of names to columns; NaN outside the domain."""
        from causym.formula.evaluation import evaluate

        return evaluate(self, data)

    def to_sympy(self) -> sympy.Expr:
        """The sympy expression, whose symbols carry the variables' names."""
        from causym.formula.sympy_export import to_sympy

        return to_sympy(self)

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        """Math-mode LaTeX that matplotlib can also typeset. `symbols` maps a name to ready LaTeX."""
        from causym.formula.latex import to_latex

        return to_latex(self, digits, symbols or {})

    def walk(self) -> Iterator[Formula]:
        """Every node, each after its operands."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    def rewrite(self, rule: Callable[[Formula], Formula]) -> Formula:
        """The formula with `rule` applied to every node, in the order of `walk`."""
        if not self.args:
            return rule(self)
        return rule(apply(self.op, *[arg.rewrite(rule) for arg in self.args]))

    def substitute(self, replacements: Mapping[str, Formula]) -> Formula:
        """The formula with the named variables replaced."""
        return self.rewrite(lambda node: replacements.get(node.name, node) if node.op == "variable" else node)

    def replace(self, old: Formula, new: Formula) -> Formula:
        """The formula with `new` in place of the very node `old`, and not of others equal to it."""
        if self is old:
            return new
        return apply(self.op, *[arg.replace(old, new) for arg in self.args]) if self.args else self

    def __str__(self) -> str:
        from causym.formula.text import to_text

        return to_text(self)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    def __add__(self, other: Formula | float) -> Formula:
        return add(self, _formula(other))

    def __radd__(self, other: float) -> Formula:
        return add(number(other), self)

    def __sub__(self, other: Formula | float) -> Formula:
        return add(self, -_formula(other))

    def __rsub__(self, other: float) -> Formula:
        return add(number(other), -self)

    def __mul__(self, other: Formula | float) -> Formula:
        return multiply(self, _formula(other))

    def __rmul__(self, other: float) -> Formula:
        return multiply(number(other), self)

    def __truediv__(self, other: Formula | float) -> Formula:
        return multiply(self, apply("inv", _formula(other)))

    def __rtruediv__(self, other: float) -> Formula:
        return number(other) / self

    def __pow__(self, other: Formula | float) -> Formula:
        return apply("pow", self, _formula(other))

    def __neg__(self) -> Formula:
        return multiply(number(-1), self)


def _formula(operand: Formula | float) -> Formula:
    return operand if isinstance(operand, Formula) else number(operand)


def number(value: float) -> Formula:
    if not math.isfinite(value):
        raise InputError(f"a formula's numbers must be finite, not {value}")
    return Formula("number", value=float(value) + 0.0)  # adding zero turns -0.0 into 0.0


def variable(name: str) -> Formula:
    return Formula("variable", name=name)


def operands(formula: Formula, op: str) -> tuple[Formula, ...]:
    """The terms of a sum or the factors of a product; any other formula is its own one operand."""
    return formula.args if formula.op == op else (formula,)


def add(*terms: Formula) -> Formula:
    flat = tuple(part for term in terms for part in operands(term, "add"))
    if len(flat) > 1:
        return Formula("add", flat)
    return flat[0] if flat else number(0)


def multiply(*factors: Formula) -> Formula:
    coefficient, rest = 1.0, []
    for factor in factors:
        for part in operands(factor, "mul"):
            if part.op == "number":
                coefficient *= part.value
            else:
                rest.append(part)
    if coefficient != 1 or not rest:
        rest.insert(0, number(coefficient))
    return Formula("mul", tuple(rest)) if len(rest) > 1 else rest[0]


def apply(op: str, *args: Formula) -> Formula:
    """The operator or function `op` on `args`."""
    if op == "add":
        return add(*args)
    return multiply(*args) if op == "mul" else Formula(op, args)


def split_coefficient(formula: Formula) -> tuple[float, tuple[Formula, ...]]:
    """A term's leading number, and its other factors."""
    factors = operands(formula, "mul")
    return (factors[0].value, factors[1:]) if factors[0].op == "number" else (1.0, factors)


def polynomial(terms: Iterable[tuple[float, Iterable[str]]]) -> Formula:
    """The sum of `coefficient * name * name ...` over `(coefficient, names)` pairs."""
    return add(*(multiply(number(coefficient), *map(variable, names)) for coefficient, names in terms))


def with_digits(formula: Formula, digits: int) -> Formula:
    return formula.rewrite(
        lambda node: number(float(f"{node.value:.{digits}g}")) if node.op == "number" else node
    )
