"""First guesses, from transforms of the target under which a formula becomes linear in its constants."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement, islice
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from causym.formula.functions import Array
from causym.formula.intervals import bounds
from causym.formula.simplify import power
from causym.formula.tree import Formula, add, apply, multiply, number, variable
from causym.regression.symbolic.candidates import Judge
from causym.regression.symbolic.dictionary import CORE_INPUTS, Dictionary, Terms, times
from causym.regression.symbolic.sample import Sample
from causym.regression.symbolic.scan import Weights, orthonormal, scan
from causym.regression.symbolic.sparse import (
    backward_elimination,
    forward_selection,
    pair_gains,
    unit_rows,
    upper_triangle,
)


class View(NamedTuple):
    """The target as `outer(inner)`. An error in `inner`, times `weight`, is the error in the target."""

    outer: Callable[[Formula], Formula]
    inner: Array
    weight: Array

    @property
    def is_usable(self) -> bool:
        return bool(0 < np.linalg.norm(self.weight) * np.linalg.norm(self.inner * self.weight) < math.inf)


def plain_view(sample: Sample) -> View:
    return View(lambda inner: inner, sample.target, np.ones(len(sample)))


def views(sample: Sample, prefactor: Formula) -> list[View]:
    """The target as the prefactor times a sum, or times its exponential, inverse, root or logarithm."""
    scale = sample.evaluate(prefactor)
    ratio = sample.target / scale
    if not np.isfinite(ratio).all():
        return []
    sign = math.copysign(1, np.median(ratio))
    found = [View(lambda inner: prefactor * inner, ratio, scale)]

    def offer(op: str, inner: Array, slope: Array) -> None:
        usable = (sign * ratio > 0) & np.isfinite(inner)
        if usable.mean() > 0.8:  # noise may carry a few small values across zero
            weight = np.where(usable, slope * scale, 0.0)
            found.append(
                View(lambda u: sign * prefactor * apply(op, u), np.where(usable, inner, 0.0), weight)
            )

    offer("exp", np.log(sign * ratio), ratio)
    offer("inv", sign / ratio, ratio**2)
    offer("sqrt", ratio**2, 1 / np.maximum(np.abs(ratio), 0.1 * np.abs(ratio).mean()))
    if np.abs(ratio).max() < 20 and ratio.std() > 0.05:
        found.append(View(lambda u: prefactor * apply("log", u), np.exp(ratio), scale * np.exp(-ratio)))
    return [view for view in found if view.is_usable]


def separable_factor(sample: Sample, names: Sequence[str]) -> Formula:
    """The powers of inputs that the target is proportional to, whatever else it depends on.

    In logarithms, such an input has a slope, but no curvature and no interaction with another.
    """
    logs = np.log(np.abs([sample.target, *(sample.columns[name] for name in names)]))
    logs = logs[:, np.isfinite(logs).all(axis=0)]
    first, second = np.triu_indices(len(names))
    if logs.shape[1] < 2 * (len(first) + len(names)) + 10:
        return number(1)
    logs -= logs.mean(axis=1, keepdims=True)
    design = np.vstack([logs[1:], logs[1 + first] * logs[1 + second], np.ones(logs.shape[1])])
    inverse = np.linalg.pinv(design.T)
    slopes = inverse @ logs[0]
    errors = np.linalg.norm(inverse * (logs[0] - slopes @ design), axis=1) + 1e-9
    curved = (np.abs(slopes) > 4 * errors)[len(names) : -1]
    factors = [
        power(variable(name), nearest)
        for row, name in enumerate(names)
        if row not in (*first[curved], *second[curved])
        and (nearest := round(2 * slopes[row]) / 2)
        and abs(slopes[row] - nearest) < 4 * errors[row]
    ]
    return multiply(*[factor for factor in factors if bounds(factor, sample.box)])


def sparse_sums(view: View, blocks: Sequence[Terms], judge: Judge, limit: int = 14) -> Iterator[Formula]:
    """The best short sum of terms, then shorter ones. The first term of the first block must be 1.

    Up to `limit` terms are chosen before the weakest are dropped, since early choices are often stand-ins.
    """
    columns = np.concatenate([block.values for block in blocks])
    columns *= view.weight
    sizes = np.concatenate([block.row_sizes for block in blocks])
    target = view.inner * view.weight
    if not view.is_usable:
        return
    limit = min(limit, len(target) // 3 + 1)
    judge.work.products(columns.size * (60 + 6 * limit) + 1e6 * limit)
    path = backward_elimination(columns, target, forward_selection(columns, target, sizes, limit))
    exact = 1e-27 * float(target @ target)
    path = [step for step in path if sizes[step[0]].sum() + 2 * len(step[0]) < judge.grammar.max_size + 16]
    lengths = [len(target) / 2 * math.log(max(error, exact)) + 6 * len(chosen) for chosen, _, error in path]
    best = int(np.argmin(lengths)) if path else -1
    starts = np.cumsum([0, *map(len, blocks)])
    for chosen, coefficients, _ in path[: best + 1][::-1]:
        owners = np.searchsorted(starts, chosen, side="right") - 1
        terms = (
            blocks[owner].formula(row - starts[owner]) for row, owner in zip(chosen, owners, strict=True)
        )
        yield view.outer(add(*[float(c) * term for c, term in zip(coefficients, terms, strict=True)]))


def single_shapes(view: View, dictionary: Dictionary, count: int) -> Iterator[Formula]:
    """The best views of a constant plus one monomial times one shape, then of several with that shape."""
    monomials = dictionary.monomials
    values, sizes = monomials.values * view.weight, monomials.sizes
    few, many = (Weights(values[:rows], sizes[:rows]) for rows in (2 * len(dictionary.atoms[:6]) + 1, 40))
    searches = [(many, dictionary.plain), (many, dictionary.simple), (few, dictionary.compound)]
    target = view.inner * view.weight
    hits = scan(target, orthonormal(view.weight[None]), searches, count, dictionary.judge.work)
    for hit in hits:
        term = monomials.formula(hit.weight) * hit.line
        rest = view.inner - dictionary.judge.sample.evaluate(term)
        if math.isfinite(intercept := (rest @ view.weight**2) / (view.weight @ view.weight)):
            yield view.outer(term + float(intercept))
    blocks = [times(monomials.head(40), hit.term, dictionary.judge) for hit in hits]
    yield from islice(sparse_sums(view, [monomials, *blocks], dictionary.judge, limit=8), 4)


def shapes_beside_lines(dictionary: Dictionary, count: int) -> Iterator[Formula]:
    """The best sums of one shape and a linear function of the first inputs."""
    sample = dictionary.judge.sample
    lines = dictionary.variables[: min(CORE_INPUTS, len(sample) // 4)]
    one = Weights(np.ones((1, len(sample))), np.zeros(1))
    basis = orthonormal(np.vstack([one.values, *map(sample.evaluate, lines)]))
    for hit in scan(sample.target, basis, [(one, dictionary.simple)], count, dictionary.judge.work):
        yield add(hit.line, *lines)


def shape_products(dictionary: Dictionary, terms: Terms, count: int) -> Iterator[Formula]:
    """The best products and quotients of two shapes."""
    sample = dictionary.judge.sample
    one_signed = np.flatnonzero(terms.values.min(axis=1) * terms.values.max(axis=1) > 0)[: len(terms) // 3]
    rows = np.append(np.arange(len(terms)), one_signed)
    weights = Weights(np.concatenate([terms.values, 1 / terms.values[one_signed]]), terms.row_sizes[rows])
    basis = orthonormal(np.ones((1, len(sample))))
    for hit in scan(sample.target, basis, [(weights, terms)], count, dictionary.judge.work):
        other = terms.formula(rows[hit.weight])
        yield hit.line * other if hit.weight < len(terms) else hit.line / other


def shape_sums(view: View, terms: Terms, judge: Judge, count: int) -> Iterator[Formula]:
    """The best views of a constant plus two shapes. Greedy choice misses shapes that help only together."""
    if not len(terms):
        return
    judge.work.products(len(terms) ** 2 * (len(judge.sample) + 200))
    target, columns = view.inner * view.weight, terms.values * view.weight
    gains = pair_gains(columns, view.weight, target)
    pairs = [[row, gains[row].argmax()] for row in np.argsort(-gains.max(axis=1), kind="stable")[:count]]
    # Two of one kind, such as two decays, are common, and a grid can rank them low.
    for kind in np.unique(terms.row_kinds):
        rows = np.flatnonzero(terms.row_kinds == kind)
        pairs.append(rows[list(divmod(gains[np.ix_(rows, rows)].argmax(), len(rows)))].tolist())
    for pair in pairs:
        design = np.vstack([view.weight, columns[pair]])
        scaled = np.linalg.lstsq(unit_rows(design).T, target)[0] / np.linalg.norm(design, axis=1)
        intercept, first, second = np.nan_to_num(scaled).tolist()
        yield view.outer(first * terms.formula(pair[0]) + second * terms.formula(pair[1]) + intercept)


def ratios(all_views: Sequence[View], inputs: Sequence[Formula], judge: Judge) -> Iterator[Formula]:
    """Views that are exactly a ratio of polynomials in `inputs`, found as a relation `inner * Q = P`."""
    sample = judge.sample
    degree = max(d for d in range(7) if d == 0 or 2 * math.comb(len(inputs) + d, d) + 10 <= len(sample))
    products = [p for d in range(degree + 1) for p in combinations_with_replacement(range(len(inputs)), d)]
    factors = np.array([sample.evaluate(factor) for factor in inputs]).reshape(len(inputs), len(sample))
    table = np.array([factors[list(product)].prod(axis=0) for product in products])
    independent = _pivots(table)[1] > 1e-9
    table, products = table[independent], [p for p, keep in zip(products, independent, strict=True) if keep]
    for view in all_views:
        columns = np.stack([table, table * view.inner], axis=1).reshape(-1, len(sample))
        triangle, pivots = _pivots(columns)
        judge.work.products(8 * len(columns) ** 2 * len(sample))
        first = int(np.argmax(pivots < 1e-11))
        if not first:
            continue
        relation = np.append(solve_triangular(triangle[:first, :first], triangle[:first, first]), -1)
        kept = np.flatnonzero(np.abs(relation) > 1e-6 * np.abs(relation).max())
        sides: tuple[list[Formula], list[Formula]] = ([], [])
        for index in kept:
            coefficient = relation[index] / np.linalg.norm(columns[index])
            sides[index % 2].append(multiply(number(coefficient), *[inputs[i] for i in products[index // 2]]))
        if all(sides) and len(kept) < 16:
            yield view.outer(-add(*sides[0]) / add(*sides[1]))


def _pivots(columns: Array) -> tuple[Array, Array]:
    """R of the QR of the normalised columns, and how much of each is independent of those before it."""
    triangle = upper_triangle(unit_rows(columns).T)
    return triangle, np.abs(triangle.diagonal())
