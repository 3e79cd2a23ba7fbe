"""The candidates of DASR and of DistilSR, and the removal of those that are equivalent."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from causym.regression.dasr.kexpression import (
    ARITHMETIC,
    CONSTANT,
    OPERATORS,
    KExpression,
    Tree,
    alphabet,
    constant,
    decode,
    encode,
    expressed,
    feature,
)


class Edit(NamedTuple):
    position: int  # in the base's K-expression, from 0
    old: Tree
    new: Tree

    def __str__(self) -> str:
        return f"symbol {self.position + 1}: {self.old} becomes {self.new}"


class Candidate(NamedTuple):
    tree: Tree
    base: int = 0  # which base it comes from
    edits: tuple[Edit, ...] = ()


def neighbours(bases: Sequence[Tree], features: Sequence[str], edits: int = 2) -> list[Candidate]:
    """Every distinct tree within `edits` replaced symbols of a base, by its fewest edits, nearest first."""
    symbols = alphabet(features)
    found: dict[tuple[tuple[str, str], ...], Candidate] = {}
    for count, (index, base) in product(range(edits + 1), enumerate(map(encode, bases))):
        for changes in _edits(base, symbols, count):
            edited = list(base)
            for position, _, new in changes:
                edited[position] = new
            read = expressed(edited)
            key = tuple([(symbol.op, symbol.name) for symbol in read])
            if key not in found:
                found[key] = Candidate(decode(read), index, changes)
    return list(found.values())


def count_strings(bases: Sequence[Tree], features: Sequence[str], edits: int = 2) -> int:
    """How many strings the paper's loop over positions and symbols generates."""
    lengths = [len(encode(base)) for base in bases]
    return sum(math.comb(n, min(edits, n)) * len(alphabet(features)) ** min(edits, n) for n in lengths)


def _edits(base: KExpression, symbols: KExpression, count: int) -> Iterator[tuple[Edit, ...]]:
    choices = [
        [Edit(position, old, new) for new in symbols if (new.op, new.name) != (old.op, old.name)]
        for position, old in enumerate(base)
    ]
    for chosen in combinations(choices, count):
        yield from product(*chosen)


def short_trees(features: Sequence[str], head: int = 3) -> Iterator[Candidate]:
    """Every tree whose operators lie in the first `head` symbols of its K-expression, smallest first."""
    leaves = [*map(feature, features), CONSTANT]
    for shape in _shapes(head):
        for symbols in product(*[leaves if symbol == CONSTANT else [symbol] for symbol in shape]):
            yield Candidate(decode(symbols))


def count_short_trees(features: Sequence[str], head: int = 3) -> int:
    return sum((len(features) + 1) ** shape.count(CONSTANT) for shape in _shapes(head))


def _shapes(head: int) -> list[KExpression]:
    """The K-expressions whose leaves are all constants, shortest first."""
    heads = product([*map(Tree, OPERATORS), CONSTANT], repeat=head)
    return sorted(dict.fromkeys(map(expressed, heads)), key=len)


def distinct(candidates: Iterable[Candidate], form: Callable[[Tree], Tree]) -> list[Candidate]:
    """The candidates rewritten by `form`, keeping the first of those that then have the same layout."""
    found: dict[str, Candidate] = {}
    for candidate in candidates:
        tree = form(candidate.tree)
        found.setdefault(_layout(tree), candidate._replace(tree=tree))
    return list(found.values())


def with_constants(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.tree.constants]


def paper_candidates(bases: Sequence[Tree], features: Sequence[str]) -> list[Candidate]:
    """The trees that the authors fit, with their redundant constants, in the order of their `prefix_text`."""
    found = with_constants(distinct(neighbours(bases, features), sort_children))
    return sorted(found, key=lambda candidate: prefix_text(candidate.tree))


def prefix_text(tree: Tree) -> str:
    """The tree as the authors write it, such as `Add(Div(age,R),R)`."""
    if not tree.args:
        return tree.name or "R"
    name = ("Add", "Sub", "Mul", "Div", "Pow")[OPERATORS.index(tree.op)]
    return f"{name}({','.join(map(prefix_text, tree.args))})"


def sort_children(tree: Tree) -> Tree:
    """The authors' form: the operands of each `+` and `*` in the order of their top symbols."""
    args = [sort_children(arg) for arg in tree.args]
    if tree.op in ("+", "*"):
        args.sort(key=lambda arg: prefix_text(arg._replace(args=(CONSTANT,) if arg.args else ())))
    return tree._replace(args=tuple(args))


def fold(tree: Tree) -> Tree:
    """The tree with each part that has no feature as one constant, and `+` and `*` fully sorted."""
    if not tree.args:
        return tree
    left, right = fold(tree.args[0]), fold(tree.args[1])
    if left.op == right.op == "constant":
        return _combine(tree.op, left, right)
    return Tree(
        tree.op, tuple(sorted((left, right), key=_layout)) if tree.op in ("+", "*") else (left, right)
    )


def normalise(tree: Tree) -> Tree:
    """`fold`, with no constant subtracted or divided by, and with one at most in a chain of `+` or of `*`."""
    if not tree.args:
        return tree
    op, left, right = tree.op, normalise(tree.args[0]), normalise(tree.args[1])
    if left.op == right.op == "constant":
        return _combine(op, left, right)
    if right.op == "constant" and op in ("-", "/"):
        op, right = "+" if op == "-" else "*", _combine(op, constant(float(op == "/")), right)
    if op not in ("+", "*"):
        return Tree(op, (left, right))
    links = [*_chain(left, op), *_chain(right, op)]
    operands = sorted([link for link in links if link.op != "constant"], key=_layout)
    if numbers := [link for link in links if link.op == "constant"]:
        operands.append(reduce(lambda first, second: _combine(op, first, second), numbers))
    return reduce(lambda first, second: Tree(op, (first, second)), operands)


def _chain(tree: Tree, op: str) -> list[Tree]:
    return [*_chain(tree.args[0], op), tree.args[1]] if tree.op == op else [tree]


def _combine(op: str, left: Tree, right: Tree) -> Tree:
    """One constant for two. It keeps whatever value they had in the base."""
    if left.value is None or right.value is None:
        return right if left.value is None else left
    with np.errstate(all="ignore"):
        value = float(ARITHMETIC[op](left.value, right.value))
    return constant(value if math.isfinite(value) else None)


def _layout(tree: Tree) -> str:
    """A key that ignores the constants' values."""
    if tree.args:
        return tree.op + _layout(tree.args[0]) + _layout(tree.args[1])
    return repr(tree.name) if tree.op == "feature" else "C"
