"""First guesses, from transforms of the target under which a formula becomes linear in its constants."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from causym.formula.functions import Array
from causym.formula.intervals import bounds
from causym.formula.simplify import power
from causym.formula.tree import Formula, add, apply, multiply, number, variable
from causym.regression.symbolic.candidates import Judge
from causym.regression.symbolic.dictionary import CORE_INPUTS, Dictionary, Terms
from causym.regression.symbolic.sample import Sample
from causym.regression.symbolic.scan import Weights, orthonormal, scan
from causym.regression.symbolic.sparse import backward_elimination, forward_selection


class View(NamedTuple):
    """The target as `outer(inner)`. An error in `inner`, times `weight`, is the error in the target."""

    outer: Callable[[Formula], Formula]
    inner: Array
    weight: Array


def plain_view(sample: Sample) -> View:
    return View(lambda inner: inner, sample.target, np.ones(len(sample)))


def views(sample: Sample, prefactor: Formula) -> list[View]:
    """The target as the prefactor times a sum, or times its inverse, exponential or square root."""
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
            found.append(View(lambda u: sign * prefactor * apply(op, u), np.where(usable, inner, 0.0), weight))

    offer("exp", np.log(sign * ratio), ratio)
    offer("inv", sign / ratio, ratio**2)
    offer("sqrt", ratio**2, 1 / np.maximum(np.abs(ratio), 0.1 * np.abs(ratio).mean()))
    return found


def separable_factor(sample: Sample, names: Sequence[str]) -> Formula:
    """The powers of inputs that the target is close to proportional to, whatever else it depends on."""
    logs = np.log(np.abs([sample.target, *(sample.columns[name] for name in names)]))
    logs = logs[:, np.isfinite(logs).all(axis=0)]
    if logs.shape[1] < 3 * len(names) + 10:
        return number(1)
    logs -= logs.mean(axis=1, keepdims=True)
    inverse = np.linalg.pinv(logs[1:].T)
    exponents = inverse @ logs[0]
    errors = np.std(logs[0] - exponents @ logs[1:]) * np.linalg.norm(inverse, axis=1)
    factors = [
        power(variable(name), nearest)
        for name, exponent, error in zip(names, exponents, errors, strict=True)
        if (nearest := round(2 * exponent) / 2) and abs(exponent - nearest) < min(3 * error + 1e-9, 0.2)
    ]
    return multiply(*[factor for factor in factors if bounds(factor, sample.box)])


def sparse_sums(view: View, blocks: Sequence[Terms], judge: Judge, limit: int = 14) -> Iterator[Formula]:
    """The best short sums of terms, at several lengths. The first term of the first block is 1."""
    rows = [(block, row) for block in blocks for row in range(len(block))]
    columns = np.concatenate([block.values for block in blocks]) * view.weight
    sizes = np.concatenate([block.sizes for block in blocks])
    target = view.inner * view.weight
    if not 0 < np.linalg.norm(view.weight) * np.linalg.norm(target) < math.inf:
        return
    limit = min(limit, len(target) // 3 + 1)
    judge.work.products(columns.size * (100 + 10 * limit) + 1e6 * limit)
    path = backward_elimination(columns, target, forward_selection(columns, target, sizes, limit))
    exact = 1e-22 * (target @ target)
    path = [step for step in path if sizes[step[0]].sum() + 2 * len(step[0]) < judge.grammar.max_size + 20]
    lengths = [len(target) / 2 * math.log(max(error, exact)) + 6 * len(chosen) for chosen, _, error in path]
    best = int(np.argmin(lengths)) if path else -1
    for chosen, coefficients, _ in path[: best + 1][::-1]:
        terms = (rows[index][0].formula(rows[index][1]) for index in chosen)
        yield view.outer(add(*[float(c) * term for c, term in zip(coefficients, terms, strict=True)]))


def single_shapes(view: View, dictionary: Dictionary, count: int) -> Iterator[Formula]:
    """The best views of a constant plus one monomial times one shape."""
    monomials = dictionary.monomials
    values, sizes = monomials.values * view.weight, monomials.sizes
    few, many = (Weights(values[:rows], sizes[:rows]) for rows in (2 * len(dictionary.atoms[:6]) + 1, 40))
    searches = [(many, dictionary.plain), (many, dictionary.simple), (few, dictionary.compound)]
    target = view.inner * view.weight
    for hit in scan(target, orthonormal(view.weight[None]), searches, count, dictionary.judge.work):
        term = monomials.formula(hit.weight) * hit.line
        rest = view.inner - dictionary.judge.sample.evaluate(term)
        if math.isfinite(intercept := (rest @ view.weight**2) / (view.weight @ view.weight)):
            yield view.outer(term + float(intercept))


def ratios(all_views: Sequence[View], names: Sequence[str], judge: Judge) -> Iterator[Formula]:
    """Views that are exactly a ratio of polynomials, found as a linear relation `inner * Q = P`."""
    sample, names = judge.sample, names[:CORE_INPUTS]
    degree = max(d for d in range(7) if d == 0 or 2 * math.comb(len(names) + d, d) + 10 <= len(sample))
    products = [p for d in range(degree + 1) for p in combinations_with_replacement(names, d)]
    table = np.array([math.prod((sample.columns[name] for name in product), start=np.ones(len(sample))) for product in products])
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
            sides[index % 2].append(multiply(number(coefficient), *map(variable, products[index // 2])))
        if all(sides) and len(kept) < 16:
            yield view.outer(-add(*sides[0]) / add(*sides[1]))


def _pivots(columns: Array) -> tuple[Array, Array]:
    """R of the QR of the normalised columns, and how much of each is independent of those before it."""
    unit = np.nan_to_num(columns / np.linalg.norm(columns, axis=1, keepdims=True), posinf=0, neginf=0)
    triangle = np.linalg.qr(unit.T, mode="r")
    return triangle, np.abs(triangle.diagonal())
