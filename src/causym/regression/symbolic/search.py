"""The search: seeds, then the neighbours of the best formulas of each size, within a budget of work."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from causym.formula.tree import Formula, operands
from causym.regression.symbolic.candidates import Candidate, Judge, Work
from causym.regression.symbolic.dictionary import CORE_INPUTS, Dictionary
from causym.regression.symbolic.front import leaders
from causym.regression.symbolic.grammar import Grammar
from causym.regression.symbolic.guesses import Guesses
from causym.regression.symbolic.pool import Goal, Pool
from causym.regression.symbolic.sample import SEARCH_ROWS, Sample
from causym.regression.symbolic.seeds import separable_factor
from causym.regression.symbolic.sparse import forward_selection

_ROWS = (128, 300, SEARCH_ROWS)
# Work allowed on few rows, on them again each round that an exact fit looks possible, and on many rows.
_FIRST_WORK, _PERSISTENT_WORK, _LAST_WORK = 500, 1500, 600
_PERSISTENT_ROUNDS = 6


def search(sample: Sample, grammar: Grammar, goal: Goal, effort: float) -> list[Candidate]:
    """The best candidates of each size."""
    work = Work()
    few, more, many = (Judge(sample.head(rows), grammar, work) for rows in _ROWS)
    names = _by_relevance(many.sample)
    separable = separable_factor(more.sample, names[:10])
    if len(names) <= 10:  # inputs that only multiply the rest need no place inside functions
        names.sort(key=lambda name: name in separable.variables)
    pool = Pool(Dictionary(few, names, wide=True), many, goal)
    guesses = Guesses(pool.dictionary, more, separable)
    _seed(pool, guesses.first())
    pool.grow(effort * _FIRST_WORK)
    # Wide tables are mostly measured ones, where a smooth residual seldom hides an exact law.
    for round_ in range(_PERSISTENT_ROUNDS if len(names) <= 12 else 1):
        if pool.reached or not _may_be_exact(pool.ranked(), many):
            break
        if round_ == 0:
            _seed(pool, guesses.further())
        pool.grow(effort * _PERSISTENT_WORK)
    if pool.reached:
        pool.shorten(effort * _FIRST_WORK)
    pool.squeeze()
    if pool.reached or len(sample) == len(few.sample):
        return leaders(pool.members.values())
    last = Pool(Dictionary(many, names, wide=False), many, goal)
    last.offer(member.formula for member in leaders(pool.members.values()) + pool.ranked()[:10])
    _seed(last, Guesses(last.dictionary, many, separable).polynomials())
    last.grow(effort * _LAST_WORK)
    last.squeeze()
    return leaders(last.members.values())


def _seed(pool: Pool, batches: Iterable[Iterable[Formula]]) -> None:
    for batch in batches:
        pool.offer(batch)
        if pool.is_settled():
            return


def _by_relevance(sample: Sample) -> list[str]:
    """The inputs in the order that a greedy fit of their low powers and their products first uses them."""
    if len(sample.names) <= 2:
        return list(sample.names)
    ranks = sample.inputs.argsort(axis=1, kind="stable").argsort(axis=1) / len(sample) * 2 - 1
    centred = sample.inputs - sample.inputs.mean(axis=1, keepdims=True)
    count = len(ranks)
    first, second = np.triu_indices(min(count, 40), k=1)
    columns = [
        np.ones((1, len(sample))),
        centred,
        *(ranks**p for p in (2, 3, 4)),
        ranks[first] * ranks[second],
    ]
    owners = [[], *[[row] for row in range(count)] * 4, *np.column_stack([first, second]).tolist()]
    sizes = np.array([0] + [0] * count + [1] * 3 * count + [3] * len(first))
    chosen = forward_selection(np.concatenate(columns), sample.target, sizes, min(24, len(sample) // 2))
    order = dict.fromkeys([*(row for index in chosen for row in owners[index]), *range(count)])
    return [sample.names[row] for row in order]


def _may_be_exact(ranked: list[Candidate], judge: Judge) -> bool:
    """Whether what the best candidate leaves looks like a smooth function of a few inputs, not like noise."""
    sample = judge.sample
    refitted = next(filter(None, (judge.assess(candidate.formula) for candidate in ranked[:10])), None)
    if refitted is None:
        return False
    formula = refitted.formula
    if refitted.loss < sample.floor or len(formula.variables) > CORE_INPUTS + 2:
        return False
    # Among many inputs no rows are close, so a tiny error is the only sign; a short formula leaves rounding.
    if refitted.loss < (1e-4 if len(formula.variables) > 3 else 1e-7) and refitted.size > 20:
        return True
    _, distinct = np.unique(sample.inputs, axis=1, return_index=True)
    residual = (sample.target - sample.evaluate(formula))[distinct]
    ranks = residual.argsort().argsort()
    enough = max(0.5 if refitted.loss < 1e-3 else 0.65, 4 / len(ranks) ** 0.5)
    groups = [sample.names, *(part.variables for part in (formula, *operands(formula, "add")))]
    groups += [(name,) for name in formula.variables]
    for names in dict.fromkeys(group for group in groups if 0 < len(group) <= CORE_INPUTS + 2):
        points = np.array([sample.columns[name][distinct] for name in names]).T
        points = points / np.maximum(points.std(axis=0), 1e-300)
        nearest = KDTree(points).query(points, k=2)[1][:, 1] % len(points)
        if (
            np.corrcoef(ranks, ranks[nearest])[0, 1] > enough
            and np.corrcoef(residual, residual[nearest])[0, 1] > 0.2
        ):
            return True
    return False
