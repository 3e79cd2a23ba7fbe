"""Checks of a fitted model that need no ground truth."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special

from causym.core.errors import CausymError
from causym.graph import Graph
from causym.scm.choice import Choice
from causym.scm.columns import Column, Values
from causym.scm.fitting import fit
from causym.scm.model import SCM

HELD_OUT_SHARE = 0.2
FALSE_ALARMS = 0.01  # the chance of any finding, if the model is right
MIN_SHARE = 0.01  # of the variance of the noise
MIN_ROWS = 30


class Contradiction(NamedTuple):
    """`other` explains a `share` of the `aspect` of the noise of `column`, which the model says it cannot."""

    column: str
    other: str
    aspect: str  # "mean" or "spread"
    share: float
    p_value: float  # after Bonferroni's correction


def held_out_scores(model: SCM, table: pd.DataFrame, seed: int = 0, **options: Any) -> dict[str, float]:
    """Each equation's R² on a fifth of the rows, when it is searched for anew on the rest.

    The graph stays, and `options` go to `fit`. For a category, R² is the Brier skill score. There are no
    scores for a table too small to split.
    """
    if len(table) < MIN_ROWS:
        return {}
    order = np.random.default_rng(seed).permutation(len(table))
    test, train = (table.iloc[rows] for rows in np.split(order, [round(HELD_OUT_SHARE * len(table))]))
    options["keep"] = model.columns
    try:
        graph = Graph(model.columns, model.graph.arrows)
        refitted = fit(train, graph, seed, **options)
    except CausymError:  # some column has too few values
        return {}
    scores = {}
    for name in model.equations:
        needed = (name, *refitted.graph.parents(name))
        usable = test.rename(columns=str).dropna(subset=list(needed))
        for column in map(refitted.types.__getitem__, needed):
            if column.levels:  # a level that the other rows lack cannot be predicted, or predict
                usable = usable[usable[column.name].map(str).isin(list(map(str, column.levels)))]
        values = refitted.encode(usable, needed)
        if len(np.unique(values[name])) > 1:
            seen, expected = _seen_and_expected(refitted, name, values)
            scores[name] = float(1 - np.mean((seen - expected) ** 2) / seen.var(axis=1).mean())
    return scores


def contradictions(model: SCM, table: pd.DataFrame) -> list[Contradiction]:
    """Where a column's noise depends on a column before it in the causal order, strongest first.

    Dependence on a parent faults the equation or the spread. On any other column, it faults the graph.
    """
    values = model.encode(table)
    bases = {name: _basis(model.types[name], values[name]) for name in model.columns}
    tests = []
    for position, name in enumerate(model.order):
        for aspect, noise in _aspects(model, name, values):
            for other in model.order[:position]:
                rows = ~np.isnan(noise + values[other])
                if rows.sum() >= MIN_ROWS and not {(name, other), (other, name)} & model.graph.bidirected:
                    tests.append(
                        Contradiction(name, other, aspect, *_explained(noise[rows], bases[other][:, rows]))
                    )
    found: dict[tuple[str, str], Contradiction] = {}
    for test in sorted(tests, key=lambda test: -test.share):
        if test.p_value * len(tests) < FALSE_ALARMS and test.share >= MIN_SHARE:
            found.setdefault(test[:2], test._replace(p_value=test.p_value * len(tests)))
    return list(found.values())


def _seen_and_expected(model: SCM, name: str, values: Values) -> tuple[np.ndarray, np.ndarray]:
    """One row for a number, and one for each outcome of a category. A root expects its mean."""
    equation, column = model.equations.get(name), model.types[name]
    if isinstance(equation, Choice):
        seen = np.where(np.isnan(values[name]), np.nan, equation.codes[:, None] == values[name])
        return seen, equation.probabilities(model.inputs(name, values))
    seen = _basis(column, values[name]) if column.levels else values[name][None]
    if equation is None:
        return seen, np.nanmean(seen, axis=1, keepdims=True)
    return seen, model.moments(name, values)[0]


def _aspects(model: SCM, name: str, values: Values) -> Iterator[tuple[str, np.ndarray]]:
    if model.types[name].outcomes:
        seen, expected = _seen_and_expected(model, name, values)
        yield from (("mean", row) for row in (seen - expected)[len(seen) == 2 :])
    elif name in model.noise:
        noise = model.residuals(name, values)
        noise = noise.clip(*np.nanquantile(noise, [0.005, 0.995]))  # a few wild rows must not decide
        yield "mean", noise
        yield "spread", np.abs(noise - np.nanmedian(noise))


def _basis(column: Column, values: np.ndarray) -> np.ndarray:
    """Functions of a column, as rows: its indicators, or polynomials of its ranks."""
    if column.levels:
        return np.where(np.isnan(values), np.nan, np.arange(len(column.levels))[:, None] == values)
    ranks = 2 * pd.Series(values).rank(pct=True).to_numpy() - 1
    return np.array([ranks**power for power in range(1, 5)])


def _explained(noise: np.ndarray, basis: np.ndarray) -> tuple[float, float]:
    """The share of the noise's variance that the basis explains, and the p-value of its F-test."""
    noise, basis = noise - noise.mean(), basis - basis.mean(axis=1, keepdims=True)
    overlap = basis @ noise
    weights, _, rank, _ = linalg.lstsq(basis @ basis.T, overlap, cond=1e-10)
    spare = len(noise) - 1 - rank
    if not (rank and spare > 0 and noise.any()):
        return 0.0, 1.0
    share = float(np.clip(weights @ overlap / (noise @ noise), 0, 1))
    return share, float(special.betainc(spare / 2, rank / 2, 1 - share))
