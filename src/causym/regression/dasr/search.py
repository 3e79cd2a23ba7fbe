"""Fitting the candidates: all of them roughly on a few rows, and ever fewer with care on ever more."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from causym.formula.functions import Array
from causym.regression.dasr.candidates import Candidate
from causym.regression.dasr.cohort import Sample
from causym.regression.dasr.curve import Curve, Effort, unround
from causym.regression.dasr.kexpression import to_formula
from causym.regression.dasr.selection import Model, Rule
from causym.regression.dasr.sharing import share_constants

TIE = 1e-6  # scores this close, relatively, are those of one function written in two ways
_ROWS_TO_FIT_APART = 20  # for each stratum; with fewer, separate constants cannot win on new rows


class _Round(NamedTuple):
    entrants: int
    rows: float  # as a multiple of the screening rows
    effort: Effort
    random_starts: int
    random_starts_by_stratum: int = 0


_SCREENING = _Round(0, 1, Effort(15, 1e-4), random_starts=1)
_LATER_ROUNDS = (
    _Round(64, 1, Effort(50, 1e-6), random_starts=3, random_starts_by_stratum=1),
    _Round(48, 8, Effort(30, 1e-7), random_starts=0),
    _Round(16, math.inf, Effort(40, 1e-10), random_starts=0),
)


class _Entrant(NamedTuple):
    """A candidate with one set of constants and, where strata are fitted apart, with a set for each."""

    pooled: Model
    apart: Model | None


def search(candidates: Sequence[Candidate], rule: Rule, screening_rows: int) -> list[Model]:
    """The best models, and the best of each size, fitted to all rows."""
    return _Search(rule, screening_rows).run(candidates)


class _Search:
    def __init__(self, rule: Rule, screening_rows: int) -> None:
        self.rule, self.cohort, self.screening_rows = rule, rule.cohort, screening_rows
        self.random = np.random.default_rng(self.cohort.seed)
        few_rows = len(self.cohort.target) < _ROWS_TO_FIT_APART * len(self.cohort.large)
        self.fits_apart = len(self.cohort.large) > 1 and not (rule.held_out and few_rows)

    def run(self, candidates: Sequence[Candidate]) -> list[Model]:
        sample = self.cohort.sample(self.screening_rows)
        entrants = [self.enter(candidate, sample) for candidate in candidates]
        for stage in _LATER_ROUNDS:
            sample = self.cohort.sample(int(min(stage.rows * self.screening_rows, len(self.cohort.target))))
            entrants = self.promote(entrants, stage, sample)
        models = [model for entrant in entrants for model in self.models(entrant)]
        if self.rule.held_out and self.cohort.splits:
            models += [share_constants(entrant.pooled, self.rule, sample) for entrant in entrants]
        return [model for model in models if self.rule.admits(model)]

    def models(self, entrant: _Entrant) -> list[Model]:
        """Those that the rule may choose. The paper's rule never shares constants between large strata."""
        if entrant.apart is None:
            return [entrant.pooled]
        return [entrant.pooled, entrant.apart] if self.rule.held_out else [entrant.apart]

    def score(self, entrant: _Entrant) -> float:
        return min(map(self.rule.score, self.models(entrant)))

    def enter(self, candidate: Candidate, sample: Sample) -> _Entrant:
        """The first fit. It starts from the base's own constants, and from ones, which tame any power."""
        inherited = [unround(1.0 if value is None else value) for value in candidate.tree.constants]
        curve = Curve(to_formula(candidate.tree, inherited), self.cohort.box)
        starts = [curve.start, np.ones_like(curve.start)]
        return self.fit(candidate, curve, starts, None, _SCREENING, sample)

    def promote(self, entrants: list[_Entrant], stage: _Round, sample: Sample) -> list[_Entrant]:
        """Refit the best entrants, and those that lead all smaller ones. The next replaces any that fails."""
        ranked = list(self.without_twins(entrants))
        refitted: dict[int, _Entrant | None] = {}

        def survivors(places: Iterable[int]) -> Iterator[int]:
            for place in places:
                if place not in refitted:
                    refitted[place] = self.refit(ranked[place], stage, sample)
                if refitted[place] is not None:
                    yield place

        symbols = [entrant.pooled.symbols for entrant in ranked]
        best = list(islice(survivors(range(len(ranked))), stage.entrants))
        for limit in sorted(set(symbols)):
            small = [place for place, count in enumerate(symbols) if count <= limit]
            best += islice(survivors(small), 1 + stage.entrants // 16)
        return [entrant for place in sorted(set(best)) if (entrant := refitted[place])]

    def without_twins(self, entrants: list[_Entrant]) -> Iterator[_Entrant]:
        """The entrants from best to worst, with only the simplest of those that fit equally well."""
        seen = set()
        for entrant in sorted(entrants, key=lambda e: (self.tied(self.score(e)), e.pooled.symbols)):
            loss = max(min(model.loss for model in self.models(entrant)), self.rule.floor)
            key = (self.tied(loss), frozenset(entrant.pooled.candidate.tree.features))
            if math.isfinite(self.score(entrant)) and (key not in seen or loss == self.rule.floor):
                seen.add(key)
                yield entrant

    @staticmethod
    def tied(score: float) -> float:
        return round(math.log(score) / TIE) if math.isfinite(score) else math.inf

    def refit(self, entrant: _Entrant, stage: _Round, sample: Sample) -> _Entrant | None:
        pooled = entrant.pooled
        entrant = self.fit(
            pooled.candidate, pooled.curve, [pooled.constants[0]], entrant.apart, stage, sample
        )
        return entrant if any(map(self.rule.admits, self.models(entrant))) else None

    def fit(
        self,
        candidate: Candidate,
        curve: Curve,
        starts: list[Array],
        before: Model | None,
        stage: _Round,
        sample: Sample,
    ) -> _Entrant:
        starts = starts[:1] if curve.is_linear else starts + self.draw(curve, stage.random_starts)
        common, fit = curve.fit(starts, sample.pooled, stage.effort)
        constants, rows = np.tile(common, (len(sample.strata), 1)), len(sample.pooled.target)
        pooled = Model(candidate, curve, constants, fit.loss, fit.left_out_loss, rows)
        if not self.fits_apart or fit.loss == math.inf:
            return _Entrant(pooled, None)
        return _Entrant(pooled, self.fit_apart(pooled, before, stage, sample))

    def fit_apart(self, pooled: Model, before: Model | None, stage: _Round, sample: Sample) -> Model:
        """Constants for each stratum by itself. One with too few rows keeps those fitted to everyone."""
        curve, constants = pooled.curve, pooled.constants.copy()
        loss = left_out = 0.0
        for index, rows in enumerate(sample.strata):
            share = len(rows.target) / pooled.rows
            if index in self.cohort.large:
                starts = [constants[index], *([] if before is None else [before.constants[index]])]
                starts += self.draw(curve, stage.random_starts_by_stratum)
                constants[index], fit = curve.fit(
                    starts[:1] if curve.is_linear else starts, rows, stage.effort
                )
                loss += share * fit.loss
                left_out += share * (fit.left_out_loss if len(rows.target) > len(curve.start) else math.inf)
            elif share:
                error = float(np.sum(curve.linearise(constants[index], rows)[1] ** 2)) / pooled.rows
                loss, left_out = loss + error, left_out + error
        differences = len(curve.start) * (len(self.cohort.large) - 1)
        splits = frozenset(range(len(self.cohort.splits)))
        return Model(pooled.candidate, curve, constants, loss, left_out, pooled.rows, differences, splits)

    def draw(self, curve: Curve, count: int) -> list[Array]:
        """Starts as the paper draws them, from 0.1 to 3."""
        return list(self.random.uniform(0.1, 3, (count, len(curve.start)))) if count else []
