"""The neighbours of a fitted formula.

The derivative of the formula in a node says what any small change there would do to the fit. So one scan
ranks all the terms that could be added to the formula, or put inside it, before any is fitted.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from causym.formula.factoring import factor as factored
from causym.formula.functions import Array
from causym.formula.simplify import as_power
from causym.formula.tree import Formula, add, apply, multiply, number, operands, split_coefficient, variable
from causym.regression.symbolic.dictionary import Dictionary, Terms, listed, shapes, times
from causym.regression.symbolic.edits import ALIKE
from causym.regression.symbolic.families import FITTED, PLAIN
from causym.regression.symbolic.scan import Hit, Weights, orthonormal, scan
from causym.regression.symbolic.seeds import View, plain_view, sparse_sums, views

_MIN_COLLAPSED_SIZE = 9


class _Site(NamedTuple):
    """A node inside a term."""

    node: Formula
    value: Array
    slope: Array
    is_argument: bool


class Neighbourhood:
    """Proposes formulas that differ from one formula in one place."""

    def __init__(self, formula: Formula, dictionary: Dictionary) -> None:
        self.dictionary, self.judge, self.sample = dictionary, dictionary.judge, dictionary.judge.sample
        self.formula = formula = formula.rewrite(copy)  # so that no node is in two places
        self.terms = [term for term in operands(formula, "add") if term.op != "number"]
        self.residual = self.sample.target - self.sample.evaluate(formula)
        template = self.judge.template(add(*self.terms), rescale=True)
        values, slopes = template.differentiate(self.sample.inputs)
        # By term, the derivatives in its constants.
        self.jacobian = [
            [slopes[index] for index in template.free if first <= index <= last]
            for first, last in template.terms
        ]
        nodes = [
            node for term in self.terms for factor in split_coefficient(term)[1] for node in factor.walk()
        ]
        arguments = {id(node.args[0]) for node in nodes if node.args and node.op not in ("add", "mul")}
        self.sites = [
            _Site(node, values[index], slopes[index], id(node) in arguments)
            for node, index in zip(nodes, template.nodes, strict=True)
            if node.op != "number"
        ]

    def extensions(self) -> Iterator[Formula]:
        """Formulas that could explain more."""
        yield from self._added_terms()
        yield from self._insertions()
        yield from self._wrappings()

    def replacements(self) -> Iterator[Formula]:
        """Formulas that could explain as much in another way."""
        yield from self._collapsed_parts()
        yield from self._rebuilt_sums()
        yield from self._replaced_terms()

    def _basis(self, without: Sequence[int] = ()) -> Array:
        kept = [column for index, part in enumerate(self.jacobian) if index not in without for column in part]
        return orthonormal(np.array([np.ones(len(self.sample)), *kept]))

    @cached_property
    def _own_shapes(self) -> Terms:
        """Shapes of the compound arguments that the formula already has."""
        arguments = [site.node for site in self.sites if site.is_argument]
        parts = [*arguments, *(term for argument in arguments for term in operands(argument, "add"))]
        bodies = dict.fromkeys(multiply(*split_coefficient(part)[1]) for part in parts)
        compound = [body for body in bodies if body.args][:3]
        products = [body for body in compound if body.op == "mul"][:1]
        powers = [self.judge.tidy(body**exponent) for body in products for exponent in (-1, 2)]
        return shapes(PLAIN + FITTED, [*compound, *filter(None, powers)], self.judge)

    def _collapsed_parts(self) -> Iterator[Formula]:
        """A long part in a few inputs, which may only imitate some shape, gives way to the nearest shapes."""
        words, formula = self.dictionary, factored(self.formula, ALIKE)
        parts = {
            part: (node, rest) for part, node, rest in _parts(formula) if part.size >= _MIN_COLLAPSED_SIZE
        }
        for part in sorted(parts, key=lambda part: (len(part.variables), -part.size))[:2]:
            node, rest = parts[part]
            target = self.sample.evaluate(part)
            factors = [number(1), *map(variable, part.variables)]
            table = listed(factors, self.judge)
            weights, one = Weights(table.values, table.sizes), Weights(table.values[:1], table.sizes[:1])
            searches = [(weights, terms) for terms in (words.plain, words.simple, self._own_shapes)]
            basis = orthonormal(one.values)
            for hit in scan(target, basis, [*searches, (one, words.compound)], 12, self.judge.work):
                shape = factors[hit.weight] * hit.line
                shape += float(np.mean(target - self.sample.evaluate(shape)))
                yield formula.replace(node, apply(node.op, rest, shape))

    def _rebuilt_sums(self) -> Iterator[Formula]:
        """All the terms of one sum are chosen afresh, from the dictionary and the formula's own factors."""
        words = self.dictionary
        own = dict.fromkeys(
            f for term in self.terms for f in split_coefficient(term)[1] if as_power(f)[0].args
        )
        blocks = [times(words.monomials.head(80), factor, self.judge) for factor in list(own)[:4]]
        if blocks:
            yield from islice(sparse_sums(plain_view(self.sample), [words.monomials, *blocks], self.judge), 2)
        for factor in list(own)[:3] if len(self.terms) == 1 and len(own) > 1 else ():
            for view in views(self.sample, factor)[1:3]:
                yield from islice(
                    sparse_sums(view, [words.monomials, words.plain.head(400)], self.judge, 6), 1
                )
        sums = [site for site in self.sites if site.is_argument and site.node.args]
        for site in sorted(sums, key=lambda site: -site.node.size)[:1]:
            step = np.nan_to_num(self.residual / site.slope, posinf=0, neginf=0)
            view = View(partial(self.formula.replace, site.node), site.value + step, site.slope)
            yield from islice(sparse_sums(view, [words.monomials, words.plain], self.judge, limit=8), 3)

    def _products(
        self, target: Array, basis: Array, cofactors: list[Formula], hits: int
    ) -> Iterator[Formula]:
        """The best products of a term of the dictionary and a cofactor or a monomial."""
        words = self.dictionary
        inputs = [words.monomials.formula(row) for row in range(1, min(len(words.monomials), 9))]
        cofactors = list(dict.fromkeys([number(1), *cofactors]))[:6]
        factors = list(dict.fromkeys([*cofactors, *inputs]))
        table = listed(factors, self.judge)
        many = Weights(table.values, table.sizes)
        few = Weights(many.values[: len(cofactors)], many.sizes[: len(cofactors)])
        searches = [(few, words.monomials), (few, words.compound), (many, words.plain), (many, words.simple)]
        for hit in scan(
            target, basis, [*searches, (many, self._own_shapes)], hits, self.judge.work, len(cofactors)
        ):
            yield factors[hit.weight] * hit.line

    def _added_terms(self) -> Iterator[Formula]:
        factors = [factor for term in self.terms for factor in split_coefficient(term)[1] if factor.args]
        powers = [
            multiply(*[f for f in split_coefficient(t)[1] if not as_power(f)[0].args]) for t in self.terms
        ]
        for term in self._products(self.residual, self._basis(), [*powers[:1], *factors[:2]], 10):
            yield self.formula + term

    def _replaced_terms(self) -> Iterator[Formula]:
        """One term gets a new factor, perhaps in place of an old one, or gives way to another term."""
        largest = sorted(range(len(self.terms)), key=lambda index: -self.terms[index].size)
        for index in largest[:3]:
            factors = split_coefficient(self.terms[index])[1]
            cofactors = [multiply(*factors[:i], *factors[i + 1 :]) for i in range(len(factors), -1, -1)]
            target = self.residual + self.sample.evaluate(self.terms[index])
            rest = [term for other, term in enumerate(self.terms) if other != index]
            for term in self._products(target, self._basis([index]), cofactors, 8):
                yield add(*rest, term)
            if rest and index == largest[0]:
                yield from self._products(self.sample.target, self._basis(largest), cofactors, 4)

    def _insertions(self) -> Iterator[Formula]:
        """A term is added to an argument, or a factor joins a term inside one."""
        words = self.dictionary
        added = [site for site in self.sites if site.is_argument]
        inner = {id(term) for site in added for term in operands(site.node, "add")}
        scaled = [site for site in self.sites if id(site.node) in inner]
        weights = [site.slope for site in added] + [site.slope * site.value for site in scaled]
        total = self.sample.evaluate(add(*self.terms))
        many = Weights(np.array([total, *weights]), np.zeros(len(weights) + 1))
        searches = [(many, terms) for terms in (words.monomials, words.plain, words.simple.head(700))]
        for hit in scan(self.residual, self._basis(), searches, 8, self.judge.work):
            if hit.weight == 0:
                yield from (add(*self.terms) * factor for factor in self._factors_near_one(hit))
            elif hit.weight <= len(added):
                site = added[hit.weight - 1]
                yield self.formula.replace(site.node, site.node + self._gentle(hit).line)
            else:
                site = scaled[hit.weight - 1 - len(added)]
                yield from (
                    self.formula.replace(site.node, site.node * factor)
                    for factor in self._factors_near_one(hit)
                )

    @staticmethod
    def _gentle(hit: Hit) -> Hit:
        """A small step towards the hit: the full one is only right to first order, and may cross a pole."""
        return hit._replace(scale=hit.scale / 20, shift=hit.shift / 20)

    def _factors_near_one(self, hit: Hit) -> Iterator[Formula]:
        change = self._gentle(hit).scale * hit.term
        yield from (1 + change, 1 / (1 - change), apply("exp", change))

    def _wrappings(self) -> Iterator[Formula]:
        """The terms together, or all but one of them, become the argument of a shape."""
        everything = range(len(self.terms))
        choices = [list(everything)] if self.terms else []
        if 1 < len(self.terms) <= 3:
            choices += [[index for index in everything if index != left] for left in everything]
        one = Weights(np.ones((1, len(self.sample))), np.zeros(1))
        for inside in choices:
            inner = add(*[self.terms[index] for index in inside])
            if len(inside) == 1 and not split_coefficient(inner)[1][-1].args:
                continue
            lead = split_coefficient(self.terms[inside[0]])[0]
            argument = add(*[self.terms[index] * (1 / lead) for index in inside])
            target = self.residual + self.sample.evaluate(inner)
            searches = [(one, shapes(FITTED, [argument], self.judge))]
            rest = [term for index, term in enumerate(self.terms) if index not in inside]
            for hit in scan(target, self._basis(inside), searches, 3 if rest else 8, self.judge.work):
                yield add(*rest, hit.line)


def _parts(node: Formula) -> Iterator[tuple[Formula, Formula, Formula]]:
    """Runs of operands that use only some of their node's inputs: the run, the node, and the rest of it."""
    for arg in node.args:
        yield from _parts(arg)
    if node.op in ("add", "mul"):
        for names in dict.fromkeys(frozenset(arg.variables) for arg in node.args):
            inside = [arg for arg in node.args if names.issuperset(arg.variables)]
            outside = [arg for arg in node.args if not names.issuperset(arg.variables)]
            if outside and 0 < len(names) <= 3:
                yield apply(node.op, *inside), node, apply(node.op, *outside)
