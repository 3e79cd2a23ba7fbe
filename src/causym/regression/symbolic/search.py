"""The search: seeds, then the neighbours of the best formulas of each size, within a budget of work."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy.spatial import KDTree

from causym.core.errors import InputError
from causym.formula.simplify import skeleton
from causym.formula.tree import Formula, number
from causym.regression.symbolic import seeds
from causym.regression.symbolic.candidates import Candidate, Judge, Work, tidy
from causym.regression.symbolic.dictionary import CORE_INPUTS, Dictionary
from causym.regression.symbolic.front import leaders, present
from causym.regression.symbolic.grammar import Grammar
from causym.regression.symbolic.moves import Neighbourhood, with_intercept
from causym.regression.symbolic.sample import Sample
from causym.regression.symbolic.snapping import prune
from causym.regression.symbolic.sparse import forward_selection

_FEW_ROWS, _RELATION_ROWS, _MANY_ROWS = 128, 300, 1000
# Work allowed on few rows, on few rows while the residual is not noise, and on many rows.
_FIRST_WORK, _PERSISTENT_WORK, _LAST_WORK = 1000, 2000, 1000
_PERSISTENT_ROUNDS = 4
_SIZE_CAPS = (12, 18, 9, 26, 15, math.inf)


@dataclass(frozen=True)
class Goal:
    """The search stops at a formula whose relative loss and size are both below these."""

    loss: float
    size: float


class _Pool:
    """The candidates met on one sample, by form."""

    def __init__(self, dictionary: Dictionary, whole: Judge, goal: Goal) -> None:
        self.dictionary, self.judge, self.whole, self.goal = dictionary, dictionary.judge, whole, goal
        self.members: dict[str, Candidate] = {}
        self.tries: Counter[str] = Counter()
        self.expanded: set[str] = set()
        self.expanded_losses: set[str] = set()
        self.caps = cycle(_SIZE_CAPS)
        self.reached = False

    def best(self) -> Candidate:
        return min(self.members.values(), key=lambda member: member.score)

    def offer(self, proposals: Iterable[Formula]) -> None:
        """Fit the proposals in turn, until one reaches the goal."""
        fitted = []
        for formula in () if self.reached else _simplified(proposals):
            key = skeleton(formula)
            self.tries[key] += 1
            if self.tries[key] > 3 or not (candidate := self.judge.assess(formula, rescale=True)):
                continue
            if candidate.loss < 1e-9:
                candidate = prune(candidate, self.judge)
            fitted.append(candidate)
            self.admit(candidate)
            if self.reached:
                return
        for candidate in sorted(fitted, key=lambda member: member.score)[:2]:
            self.admit(prune(candidate, self.judge))

    def admit(self, candidate: Candidate | None) -> None:
        if candidate is None:
            return
        key = skeleton(candidate.formula)
        if key in self.members and self.members[key].score <= candidate.score:
            return
        self.members[key] = candidate
        enough = max(self.goal.loss, self.judge.sample.floor)
        if candidate.loss < enough and (checked := self.whole.assess(candidate.formula)):
            size = self.judge.grammar.size(present(checked.formula, self.judge.grammar))
            self.reached |= checked.loss < enough and size < self.goal.size and self.judge.grammar.fits(size)

    def grow(self, work: float) -> None:
        """Try the neighbours of the best members, under each cap on size in turn."""
        until = self.judge.work.done + work
        while not self.reached and self.judge.work.done < until:
            waiting = [member for key, member in self.members.items() if key not in self.expanded]
            if not waiting:
                return
            cap = max(next(self.caps), min(member.size for member in waiting))
            parent = min((member for member in waiting if member.size <= cap), key=lambda member: member.score)
            self.expanded.add(skeleton(parent.formula))
            parent = prune(parent, self.judge)
            self.admit(parent)
            self.expanded.add(skeleton(parent.formula))
            # Equal losses mark one function in two spellings.
            if (loss := f"{parent.loss:.3e}") not in self.expanded_losses:
                self.expanded_losses.add(loss)
                self.offer(Neighbourhood(parent.formula, self.dictionary))


def _simplified(proposals: Iterable[Formula]) -> Iterator[Formula]:
    # A constant that overflows while a proposal is built comes from a degenerate fit: drop its batch.
    with suppress(InputError):
        yield from map(with_intercept, filter(None, map(tidy, proposals)))


def search(sample: Sample, grammar: Grammar, goal: Goal, effort: float) -> list[Candidate]:
    """The best candidates of each size."""
    work = Work()
    many = Judge(sample.head(_MANY_ROWS), grammar, work)
    names = _by_relevance(many.sample)
    pool = _Pool(Dictionary(Judge(sample.head(_FEW_ROWS), grammar, work), names, wide=True), many, goal)
    pool.offer([number(1)])
    for stage in _seeds(pool.dictionary, names, Judge(sample.head(_RELATION_ROWS), grammar, work)):
        pool.offer(stage)
        if pool.reached:
            break
    pool.grow(effort * _FIRST_WORK)
    for _ in range(_PERSISTENT_ROUNDS):
        if pool.reached or len(names) > CORE_INPUTS + 2 or _is_noise(pool.best(), many):
            break
        pool.grow(effort * _PERSISTENT_WORK)
    if pool.reached or len(sample) <= _FEW_ROWS:
        return leaders(pool.members.values())
    last = _Pool(Dictionary(many, names, wide=False), many, goal)
    runners_up = sorted(pool.members.values(), key=lambda member: member.score)[:10]
    last.offer([number(1), *(member.formula for member in leaders(pool.members.values()) + runners_up)])
    monomials = last.dictionary.monomials
    for block in (monomials.head(len(last.dictionary.atoms) + 1), monomials):
        last.offer(seeds.sparse_sums(seeds.plain_view(many.sample), [block], many))
    last.grow(effort * _LAST_WORK)
    return leaders(last.members.values())


def _seeds(dictionary: Dictionary, names: list[str], relations: Judge) -> Iterator[Iterable[Formula]]:
    """Batches of first guesses, the cheapest first."""
    judge, monomials = dictionary.judge, dictionary.monomials
    plain = seeds.plain_view(judge.sample)
    yield seeds.sparse_sums(plain, [monomials.head(len(dictionary.atoms) + 1)], judge)
    yield seeds.sparse_sums(plain, [monomials], judge)
    separable = seeds.separable_factor(relations.sample, names[:10])
    prefactors = list(dict.fromkeys([number(1), separable]))
    for prefactor in prefactors:
        others = [name for name in names if name not in prefactor.variables]
        yield seeds.ratios(seeds.views(relations.sample, prefactor), others, relations)
    views = [view for prefactor in prefactors for view in seeds.views(judge.sample, prefactor)]
    for view in views:
        yield seeds.sparse_sums(view, [monomials, dictionary.plain], judge)
    for index, view in enumerate(views):
        yield seeds.single_shapes(view, dictionary, 5 if index else 12)


def _by_relevance(sample: Sample) -> list[str]:
    """The inputs in the order that a greedy fit of their low powers and their products first uses them."""
    if len(sample.names) <= 2:
        return list(sample.names)
    ranks = sample.inputs.argsort(axis=1, kind="stable").argsort(axis=1) / len(sample) * 2 - 1
    centred = sample.inputs - sample.inputs.mean(axis=1, keepdims=True)
    count = len(ranks)
    first, second = np.triu_indices(min(count, 40), k=1)
    columns = [np.ones((1, len(sample))), centred, *(ranks**p for p in (2, 3, 4)), ranks[first] * ranks[second]]
    owners = [(), *[(row,) for row in range(count)] * 4, *zip(first, second, strict=True)]
    sizes = np.array([0] + [0] * count + [1] * 3 * count + [3] * len(first))
    chosen = forward_selection(np.concatenate(columns), sample.target, sizes, min(24, len(sample) // 2))
    order = dict.fromkeys([*(row for index in chosen for row in owners[index]), *range(count)])
    return [sample.names[row] for row in order]


def _is_noise(candidate: Candidate, judge: Judge) -> bool:
    """Whether rows with close inputs have unrelated residuals, so that no formula could do much better."""
    sample = judge.sample
    refitted = judge.assess(candidate.formula) or candidate
    if refitted.loss < sample.floor:
        return True
    _, distinct = np.unique(sample.inputs, axis=1, return_index=True)
    residual = (sample.target - sample.evaluate(refitted.formula))[distinct]
    ranks = residual.argsort().argsort()
    agreement = 0.0
    for names in {sample.names, refitted.formula.variables or sample.names}:
        points = np.array([sample.columns[name][distinct] for name in names]).T
        points = points / np.maximum(points.std(axis=0), 1e-300)
        nearest = KDTree(points).query(points, k=2)[1][:, 1]
        agreement = max(agreement, np.corrcoef(ranks, ranks[nearest % len(ranks)])[0, 1])
    return agreement < 0.5
