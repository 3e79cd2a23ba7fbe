"""Fitting the log-odds of a categorical column by multinomial logistic regression."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy import optimize, special

from causym.formula.tree import (
    Formula,
    add,
    multiply,
    number,
    operands,
    split_coefficient,
    variable,
    with_digits,
)
from causym.scm.choice import Choice
from causym.scm.columns import Column, Values

Group = tuple[Formula, ...]  # terms that stay or go together

_RIDGE = 0.01  # keeps the log-odds finite where the parents separate the outcomes
_NATS_PER_LINE, _NATS_PER_CURVE = 2.0, 5.0
_MAX_CURVED_PARENTS = 4


def fit_choice(
    column: Column,
    codes: np.ndarray,
    inputs: Values,
    parents: Mapping[str, Sequence[str]],
    needed: Collection[str],
) -> Choice:
    """`parents` gives each parent's variables. Those not `needed`, and any square or product, must help."""
    others = len(np.unique(codes)) - 1

    def cost(groups: Mapping[Group, float]) -> float:
        loss = _fit([term for group in groups for term in group], codes, inputs)[1]
        return loss + others * sum(len(group) * nats for group, nats in groups.items())

    # A category's first level is the one that the others are measured against.
    linear = {name: tuple(map(variable, names[len(names) > 1 :])) for name, names in parents.items()}
    groups = dict.fromkeys(linear.values(), _NATS_PER_LINE)
    best = cost(groups)
    single = [group[0] for group in linear.values() if len(group) == 1][:_MAX_CURVED_PARENTS]
    curves = [(a**2 if a == b else a * b,) for a, b in combinations_with_replacement(single, 2)]
    for group in (*curves, *(group for name, group in linear.items() if name not in needed)):
        trial = {**groups, group: _NATS_PER_CURVE}
        if group in groups:
            del trial[group]
        if (trial_cost := cost(trial)) < best:
            groups, best = trial, trial_cost
    return Choice(column, _fit([term for group in groups for term in group], codes, inputs)[0])


def refit_choice(choice: Choice, codes: np.ndarray, inputs: Values) -> Choice:
    """The same terms, with the coefficients that fit these rows."""
    terms = (term for formula in choice.log_odds.values() for term in operands(formula, "add"))
    bodies = dict.fromkeys(multiply(*split_coefficient(term)[1]) for term in terms if term.variables)
    return Choice(choice.column, _fit(list(bodies), codes, inputs)[0])


def _fit(terms: Sequence[Formula], codes: np.ndarray, inputs: Values) -> tuple[dict[int, Formula], float]:
    """The log-odds of each outcome that occurs, and the negative log-likelihood."""
    varying = {term: values for term in terms if np.ptp(values := term.evaluate(inputs))}
    design = np.array([*varying.values(), np.ones(len(codes))])
    centres, scales = design.mean(axis=1), design.std(axis=1)
    centres[-1], scales[-1] = 0, 1
    design = (design - centres[:, None]) / scales[:, None]
    outcomes = np.unique(codes)
    seen = outcomes[:, None] == codes

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(flat.reshape(len(outcomes), -1) @ design, axis=0)
        gradient = (np.exp(logs) - seen) @ design.T
        return _RIDGE / 2 * flat @ flat - logs[seen].sum(), gradient.ravel() + _RIDGE * flat

    found = optimize.minimize(objective, np.zeros(len(outcomes) * len(design)), jac=True, method="L-BFGS-B")
    weights = found.x.reshape(len(outcomes), -1)
    weights = (weights - weights[0]) / scales
    weights[:, -1] -= weights @ centres
    # Terms far from zero cancel against the intercept, and need digits for that.
    digits = 4 + int(np.log10(1 + np.abs(centres / scales).max()))
    log_odds = {int(outcomes[0]): number(0)}
    for code, (*slopes, offset) in zip(outcomes[1:], weights[1:].tolist(), strict=True):
        formula = add(*(slope * term for slope, term in zip(slopes, varying, strict=True)), number(offset))
        log_odds[int(code)] = with_digits(formula, digits)
    return log_odds, float(found.fun)
