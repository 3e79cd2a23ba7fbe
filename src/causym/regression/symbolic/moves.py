"""The neighbours of a fitted formula.

The derivative of the formula in a node says what any small change there would do to the fit. So one scan
ranks all the terms that could be added to the formula, or put inside it, before any is fitted.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from causym.formula.functions import Array
from causym.formula.intervals import bounds
from causym.formula.simplify import as_power
from causym.formula.tree import Formula, add, apply, multiply, number, operands, split_coefficient
from causym.regression.symbolic.dictionary import Dictionary, Terms, shapes
from causym.regression.symbolic.families import FITTED, PLAIN
from causym.regression.symbolic.scan import Hit, Weights, orthonormal, scan

_NUDGE = 1 + 1e-6  # makes a structural number free without changing the fit
_RELATIVES = (("sin", "tanh"), ("sinh", "tan"), ("cos", "cosh"), ("log", "sqrt"), ("exp", "cosh", "sinh"))


class _Site(NamedTuple):
    """A node inside a term."""

    position: int  # in the order of `walk`
    node: Formula
    value: Array
    slope: Array
    is_argument: bool


def with_intercept(formula: Formula) -> Formula:
    return formula if any(term.op == "number" for term in operands(formula, "add")) else formula + 0.5


class Neighbourhood:
    """Proposes formulas that differ from one formula in one place."""

    def __init__(self, formula: Formula, dictionary: Dictionary) -> None:
        self.dictionary, self.judge, self.sample = dictionary, dictionary.judge, dictionary.judge.sample
        self.formula = formula
        self.terms = [term for term in operands(formula, "add") if term.op != "number"]
        template = self.judge.template(formula, rescale=True)
        values, slopes = template.differentiate(self.sample.inputs)
        self.residual = self.sample.target - self.sample.evaluate(formula)
        self.jacobian: list[list[Array]] = []  # the columns of each term's constants
        self.sites: list[_Site] = []
        nodes, position = iter(template.nodes), 0
        for term, (first, last) in zip(operands(formula, "add"), template.terms, strict=True):
            factors = split_coefficient(term)[1]
            position += term.op == "number" or len(factors) < len(operands(term, "mul"))
            arguments = {id(node.args[0]) for node in term.walk() if node.args and node.op not in ("add", "mul")}
            for node in (node for factor in factors for node in factor.walk()):
                index = next(nodes)
                if node.op != "number":
                    self.sites.append(_Site(position, node, values[index], slopes[index], id(node) in arguments))
                position += 1
            position += term.op == "mul"
            if factors:
                self.jacobian.append([slopes[index] for index in template.free if first <= index <= last])

    def __iter__(self) -> Iterator[Formula]:
        yield from self._added_terms()
        yield from self._replaced_terms()
        yield from self._insertions()
        yield from self._wrappings()
        yield from self._edits()

    def _basis(self, without: Sequence[int] = ()) -> Array:
        kept = [column for index, part in enumerate(self.jacobian) if index not in without for column in part]
        return orthonormal(np.array([np.ones(len(self.sample)), *kept]))

    def _replace(self, site: _Site, replacement: Formula) -> Formula:
        positions = count()
        return self.formula.rewrite(lambda node: replacement if next(positions) == site.position else node)

    def _weights(self, formulas: Sequence[Formula]) -> Weights:
        values = np.array([self.sample.evaluate(formula) for formula in formulas])
        return Weights(values, np.array([self.judge.grammar.size(f) * bool(f.variables) for f in formulas]))

    @cached_property
    def _own_shapes(self) -> Terms:
        """Shapes of the compound arguments that the formula already has."""
        arguments = [site.node for site in self.sites if site.is_argument and site.node.args]
        bodies = [multiply(*split_coefficient(argument)[1]) for argument in arguments]
        return shapes(PLAIN + FITTED, list(dict.fromkeys(bodies))[:3], self.judge)

    def _products(self, target: Array, basis: Array, cofactors: list[Formula], hits: int) -> Iterator[Formula]:
        """The best products of a term of the dictionary and a cofactor or a monomial."""
        words = self.dictionary
        inputs = [words.monomials.formula(row) for row in range(1, min(len(words.monomials), 9))]
        cofactors = list(dict.fromkeys([number(1), *cofactors]))[:6]
        factors = list(dict.fromkeys([*cofactors, *inputs]))
        many = self._weights(factors)
        few = Weights(many.values[: len(cofactors)], many.sizes[: len(cofactors)])
        searches = [(few, words.monomials), (few, words.compound), (many, words.plain), (many, words.simple)]
        for hit in scan(target, basis, [*searches, (many, self._own_shapes)], hits, self.judge.work):
            yield factors[hit.weight] * hit.line

    def _added_terms(self) -> Iterator[Formula]:
        factors = [factor for term in self.terms for factor in split_coefficient(term)[1] if factor.args]
        for term in self._products(self.residual, self._basis(), factors[:2], 8):
            yield self.formula + term

    def _replaced_terms(self) -> Iterator[Formula]:
        """One term gets a new factor, perhaps in place of an old one, or gives way to another term."""
        largest = sorted(range(len(self.terms)), key=lambda index: -self.terms[index].size)
        for index in largest[:3]:
            factors = split_coefficient(self.terms[index])[1]
            cofactors = [multiply(*factors[:i], *factors[i + 1 :]) for i in range(len(factors), -1, -1)]
            target = self.residual + self.sample.evaluate(self.terms[index])
            rest = [term for other, term in enumerate(self.terms) if other != index]
            for term in self._products(target, self._basis([index]), cofactors, 6):
                yield add(*rest, term)

    def _insertions(self) -> Iterator[Formula]:
        """A term is added to an argument, or a factor joins a term inside one."""
        words = self.dictionary
        added = [site for site in self.sites if site.is_argument]
        inner = {id(term) for site in added for term in operands(site.node, "add")}
        scaled = [site for site in self.sites if id(site.node) in inner]
        weights = [site.slope for site in added] + [site.slope * site.value for site in scaled]
        total = self.sample.evaluate(add(*self.terms))
        many = Weights(np.array([total, *weights]), np.zeros(len(weights) + 1))
        searches = [(many, terms) for terms in (words.monomials, words.plain, words.simple.head(600))]
        for hit in scan(self.residual, self._basis(), searches, 6, self.judge.work):
            if hit.weight == 0:
                yield from (add(*self.terms) * factor for factor in self._factors_near_one(hit))
            elif hit.weight <= len(added):
                site = added[hit.weight - 1]
                yield self._replace(site, site.node + self._gentle(hit).line)
            else:
                site = scaled[hit.weight - 1 - len(added)]
                yield from (self._replace(site, site.node * factor) for factor in self._factors_near_one(hit))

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
            for hit in scan(target, self._basis(inside), searches, 2 if rest else 5, self.judge.work):
                yield add(*rest, hit.line)

    def _edits(self) -> Iterator[Formula]:
        """A part is dropped, an exponent or a coefficient is freed, or a function gives way to a relative."""
        if len(self.terms) > 1:
            yield from (add(*self.terms[:i], *self.terms[i + 1 :]) for i in range(len(self.terms)))
        for site in self.sites:
            node = site.node
            base, exponent = as_power(node)
            positive = (bounds(base, self.sample.box) or (-1,))[0] >= 0
            if exponent % 0.5 == 0 and positive and node.op not in ("exp", "mul") and not site.node.op == "add":
                yield self._replace(site, base ** (exponent * _NUDGE))
            if node.op == "add":
                for index in range(len(node.args)):
                    yield self._replace(site, add(*node.args[:index], *node.args[index + 1 :]))
            if site.is_argument:
                loose = [_NUDGE * term for term in operands(node, "add")]
                offset = [] if loose[-1].op == "number" else [number(1e-6 * site.value.std())]
                yield self._replace(site, add(*loose, *offset))
            for group in _RELATIVES:
                if node.op in group:
                    yield from (self._replace(site, apply(op, *node.args)) for op in group if op != node.op)
