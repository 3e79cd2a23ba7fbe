"""The order in which first guesses are made: in batches, the cheapest first."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from causym.formula.tree import Formula, number
from causym.regression.symbolic import seeds
from causym.regression.symbolic.candidates import Judge
from causym.regression.symbolic.dictionary import CORE_INPUTS, Dictionary, times

Batches = Iterator[Iterable[Formula]]


class Guesses:
    """`relations` judges on more rows than the dictionary has, since exact relations need many columns."""

    def __init__(self, dictionary: Dictionary, relations: Judge, separable: Formula) -> None:
        self.words, self.judge, self.relations = dictionary, dictionary.judge, relations
        self.plain_view = seeds.plain_view(self.judge.sample)
        self._prefactors = list(dict.fromkeys([number(1), separable]))

    @cached_property
    def _views(self) -> list[seeds.View]:
        return [view for prefactor in self._prefactors for view in seeds.views(self.judge.sample, prefactor)]

    def _inputs(self, prefactor: Formula) -> list[Formula]:
        return [variable for variable in self.words.variables if variable.name not in prefactor.variables][
            :CORE_INPUTS
        ]

    def polynomials(self) -> Batches:
        monomials = self.words.monomials
        yield [number(1)]
        for block in (monomials.head(len(self.words.atoms) + 1), monomials):
            yield seeds.sparse_sums(self.plain_view, [block], self.judge)

    def first(self) -> Batches:
        """The guesses worth making on any data."""
        words, judge = self.words, self.judge
        yield from self.polynomials()
        yield seeds.shapes_beside_lines(words, 6)
        for prefactor in self._prefactors:
            yield seeds.ratios(
                seeds.views(self.relations.sample, prefactor), self._inputs(prefactor), self.relations
            )
        for view in self._views:
            yield seeds.sparse_sums(view, [words.monomials, words.plain], judge)
        yield seeds.single_shapes(self.plain_view, words, 16)
        yield seeds.sparse_sums(
            self.plain_view, [words.monomials, words.plain, words.simple, words.compound], judge
        )
        yield seeds.shape_products(words, words.simple.head(500), 6)

    def further(self) -> Batches:
        """The guesses that pay only when the data are nearly free of noise."""
        words, judge = self.words, self.judge
        for view in self._views[1:]:
            yield seeds.single_shapes(view, words, 8)
        separated = seeds.views(judge.sample, self._prefactors[-1])
        for index, view in enumerate(separated):
            yield seeds.shape_sums(view, words.plain.smallest(600 if index else 1500), judge, 4)
        yield seeds.shape_products(words, words.plain.smallest(1000), 8)
        for view in separated[:1]:
            yield seeds.shape_sums(view, words.simple.head(1500), judge, 16)
        yield seeds.shape_products(words, words.simple.head(1200), 12)
        products = [times(words.monomials.head(40), call, judge) for call in words.calls]
        for view in self._views:
            yield seeds.sparse_sums(view, [words.monomials, *products], judge, limit=36)
        prefactor = self._prefactors[-1]
        views, inputs = seeds.views(self.relations.sample, prefactor), self._inputs(prefactor)
        for call in words.calls:
            if call.args[0] in inputs:
                swapped = [call if variable == call.args[0] else variable for variable in inputs]
                yield seeds.ratios(views[:1], swapped, self.relations)
