"""The front of accuracy against size, fitted to all rows and written in its final form."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causym.formula.factoring import factor
from causym.formula.intervals import bounds
from causym.formula.tree import Formula
from causym.regression.symbolic.candidates import Candidate, Judge, Work
from causym.regression.symbolic.grammar import Grammar
from causym.regression.symbolic.sample import Sample
from causym.regression.symbolic.snapping import prune, round_constants

_PRUNING_ROWS, _FITTING_ROWS = 10_000, 100_000


class Entry(NamedTuple):
    size: float
    loss: float
    score: float
    formula: Formula


def leaders(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The candidates that are more accurate or better scored than every smaller one, smallest first."""
    found: list[Candidate] = []
    loss = score = np.inf
    for candidate in sorted(candidates, key=lambda member: (member.size, member.score)):
        if candidate.loss < 0.95 * loss or candidate.score < score:
            found.append(candidate)
            loss, score = min(loss, candidate.loss), min(score, candidate.score)
    return found


def present(formula: Formula, grammar: Grammar) -> Formula:
    """The shortest allowed spelling of a simplified formula."""
    spellings = (grammar.spell(factor(formula)), grammar.spell(formula))
    return min(filter(grammar.allows, spellings), key=grammar.size)


def finish(candidates: Iterable[Candidate], sample: Sample, grammar: Grammar) -> list[Entry]:
    """The front, smallest first. It ends with the best score, or with larger and more accurate formulas."""
    pruner = Judge(sample.head(_PRUNING_ROWS), grammar, Work())
    fitter = Judge(sample.head(_FITTING_ROWS), grammar, Work())
    refitted = filter(None, (pruner.assess(candidate.formula) for candidate in candidates))
    entries = []
    for candidate in leaders(prune(candidate, pruner) for candidate in leaders(refitted)):
        formula = present(candidate.formula, grammar)
        if not grammar.fits(grammar.size(formula)):
            continue
        rounded = round_constants(formula, fitter)
        if bounds(rounded, sample.box, grammar.safe) and grammar.allows(rounded):
            formula = rounded
        formula = grammar.guard(formula, sample.box)
        loss = float(np.mean((sample.target - sample.evaluate(formula)) ** 2))
        entries.append(Entry(grammar.size(formula), loss, candidate.score, formula))
    front: list[Entry] = []
    for entry in sorted(entries, key=lambda entry: entry[:2]):
        if not front or entry.loss < front[-1].loss:
            front.append(entry)
    return front
