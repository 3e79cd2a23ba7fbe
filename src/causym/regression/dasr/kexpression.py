"""K-expressions: a tree of binary operators, listed level by level.

A `Tree` is the layout of a candidate as it was written, with nothing folded or reordered. Its constants are
numbered from left to right. `to_formula` turns it into the formula that is fitted, printed and scored.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from causym.core.errors import InputError
from causym.formula.parsing import Parser, parse
from causym.formula.tree import Formula, number, split_coefficient, variable

OPERATORS = ("+", "-", "*", "/", "^")
Operations = Mapping[str, Callable[[Any, Any], Any]]


class Tree(NamedTuple):
    """An operator with two operands, a feature, or a constant. A node without its operands is a symbol."""

    op: str  # one of OPERATORS, "feature" or "constant"
    args: tuple[Tree, ...] = ()
    name: str = ""
    value: float | None = None  # a constant's value in the base equation, if it comes from there

    def walk(self) -> Iterator[Tree]:
        """Every node in prefix order, which meets the constants in the order of their numbers."""
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def constants(self) -> tuple[float | None, ...]:
        """The value that each constant has in the base equation, or None for a new one."""
        return tuple(node.value for node in self.walk() if node.op == "constant")

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.walk() if node.op == "feature"))

    def __str__(self) -> str:
        """Infix text with every bracket. Trees that differ only in their constants' values read the same."""
        if self.args:
            return f" {self.op} ".join([f"({arg})" if arg.args else str(arg) for arg in self.args])
        if self.op == "feature":
            return "`C`" if self.name == "C" else str(variable(self.name))
        return "C" if self.op == "constant" else self.op


KExpression = tuple[Tree, ...]
CONSTANT = Tree("constant")


def feature(name: str) -> Tree:
    return Tree("feature", name=name)


def constant(value: float | None) -> Tree:
    return Tree("constant", value=value)


def alphabet(features: Iterable[str]) -> KExpression:
    """Every symbol that a position can hold."""
    return (*map(Tree, OPERATORS), *map(feature, features), CONSTANT)


def encode(tree: Tree) -> KExpression:
    nodes = [tree]
    for node in nodes:
        nodes += node.args
    return tuple(node._replace(args=()) for node in nodes)


def expressed(symbols: Sequence[Tree]) -> KExpression:
    """The symbols that decoding reads: leftover ones are dropped, and missing ones are constants."""
    needed = 1
    for position, symbol in enumerate(symbols, start=1):
        needed += 2 * (symbol.op in OPERATORS)
        if position == needed:
            break
    return (*symbols[:needed], *[CONSTANT] * (needed - len(symbols)))


def decode(symbols: Sequence[Tree]) -> Tree:
    nodes = list(expressed(symbols))
    for position in reversed(range(len(nodes))):
        if nodes[position].op in OPERATORS:  # the last operator owns the last two nodes
            right, left = nodes.pop(), nodes.pop()
            nodes[position] = Tree(nodes[position].op, (left, right))
    return nodes[0]


def signed_power(base: Any, exponent: Any) -> Any:
    """`base**exponent` for a positive base, and `-(|base|**exponent)` for any other."""
    return np.where(np.greater(base, 0), 1.0, -1.0) * np.power(np.abs(base), exponent)


_PYTHON: Operations = MappingProxyType(
    {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow}
)
ARITHMETIC: Operations = MappingProxyType({**_PYTHON, "/": np.divide, "^": signed_power})


def evaluate(
    tree: Tree, constants: Iterable[Any], columns: Mapping[str, Any], operations: Operations = ARITHMETIC
) -> Any:
    """The tree's value. Operands are whatever `operations` take: by default, arrays that broadcast."""
    remaining = iter(constants)

    def value(node: Tree) -> Any:
        if node.args:
            return operations[node.op](value(node.args[0]), value(node.args[1]))
        return next(remaining) if node.op == "constant" else columns[node.name]

    return value(tree)


def to_formula(tree: Tree, constants: Iterable[float]) -> Formula:
    """The tree as a formula, its constant parts worked out. `powers.spell_powers` then signs its powers."""

    def folding(op: str) -> Callable[[Formula, Formula], Formula]:
        def combine(left: Formula, right: Formula) -> Formula:
            if left.op == right.op == "number":
                return number(ARITHMETIC[op](left.value, right.value))
            return _PYTHON[op](left, right)

        return combine

    columns = {name: variable(name) for name in tree.features}
    return evaluate(tree, map(number, constants), columns, {op: folding(op) for op in OPERATORS})


def read_base(text: str, names: Iterable[str] | None = None) -> Tree:
    """The tree of an equation as it is bracketed. Without brackets, sums and products group from the left."""
    known = None if names is None else set(names)
    parse(text, known)  # for its checks
    return _tree(_BracketKeeper(text, known, {}).whole())


class _BracketKeeper(Parser):
    """Wraps every number and bracket, so that the normal form of a formula cannot move or merge it."""

    def atom(self) -> Formula:
        return Formula("atom", (super().atom(),))


def _tree(formula: Formula) -> Tree:
    op, args = formula.op, formula.args
    if op == "atom":
        return _tree(args[0])
    if op == "number":
        return constant(formula.value)
    if op == "variable":
        return feature(formula.name)
    if op == "add":
        tree = _tree(args[0])
        for term in args[1:]:
            subtracted = split_coefficient(term)[0] < 0
            tree = Tree("-" if subtracted else "+", (tree, _tree(-term if subtracted else term)))
        return tree
    if op in ("mul", "inv"):
        return _product(formula)
    if op == "pow":
        return Tree("^", (_tree(args[0]), _tree(args[1])))
    if op == "sqrt":
        return Tree("^", (_tree(args[0]), constant(0.5)))
    if op == "exp":
        return Tree("^", (constant(math.e), _tree(args[0])))
    raise InputError(f"a base equation is made of + - * / ^, sqrt and exp; add a column for {op}(...)")


def _product(product: Formula) -> Tree:
    """A minus sign goes into the product's first number, or else becomes one."""
    sign, factors = split_coefficient(product)
    chain = [("/", _tree(part.args[0])) if part.op == "inv" else ("*", _tree(part)) for part in factors]
    for index, (op, operand) in enumerate(chain):
        if sign < 0 and operand.value is not None:
            chain[index], sign = (op, constant(-operand.value)), 1.0
    if sign < 0 or chain[0][0] == "/":
        chain.insert(0, ("*", constant(sign)))
    tree = chain[0][1]
    for op, operand in chain[1:]:
        tree = Tree(op, (tree, operand))
    return tree
