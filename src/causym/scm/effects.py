"""Average effects of interventions, with bootstrap intervals."""

import warnings

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count
from causym.formula import Formula
from causym.formula.tree import add, apply, variable
from causym.scm.choice import Choice
from causym.scm.columns import Values
from causym.scm.interventions import Do, ExtrapolationWarning
from causym.scm.logistic import refit_choice
from causym.scm.mechanisms import residual_noise, root_noise
from causym.scm.model import SCM
from causym.scm.selection import Regression, loosen

_ROWS, _RESAMPLE_ROWS = 100_000, 10_000
_MIN_DISTINCT = 20


def average_effects(
    model: SCM, table: pd.DataFrame, do: Do, versus: Do | None, level: float, resamples: int, seed: int
) -> pd.DataFrame:
    """A row for each column that is not set, or for each level of a category, whose mean is its share."""
    check_count("resamples", resamples, 2)
    check_count("seed", seed, 0)
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level!r}")
    values = model.encode(table)
    effect = _shifts(model, do, versus, _ROWS, seed)
    rng = np.random.default_rng(seed)
    draws = []
    with warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):  # said once already
        for _ in range(resamples):
            rows = rng.integers(len(table), size=len(table))
            refitted = _refit(model, {name: column[rows] for name, column in values.items()})
            draws.append(_shifts(refitted, do, versus, _RESAMPLE_ROWS, int(rng.integers(2**32))))
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    # The refits free constants that the model has rounded, so they need not centre on it.
    return pd.DataFrame({"effect": effect, "low": np.minimum(low, effect), "high": np.maximum(high, effect)})


def _shifts(model: SCM, do: Do, versus: Do | None, rows: int, seed: int) -> pd.Series:
    samples = [model.sample(rows, seed, setting) for setting in (do, versus)]
    columns = [name for name in model.columns if name not in map(str, do)]
    names = [name for column in columns for name in model.types[column].variables]
    treated, control = (model.variables.inputs(names, model.encode(each, columns)) for each in samples)
    return pd.Series({name: np.mean(treated[name] - control[name]) for name in names}, dtype=float)


def _refit(model: SCM, values: Values) -> SCM:
    """The model with new constants and noise. Laws, exact equations, spreads and the copula stay."""
    equations, noise = dict(model.equations), dict(model.noise)
    for name, column in model.types.items():
        present = ~np.isnan([values[each] for each in (name, *model.graph.parents(name))]).any(axis=0)
        if not present.any():
            continue
        rows = {each: values[each][present] for each in (name, *model.graph.parents(name))}
        equation = equations.get(name)
        if equation is None:
            noise[name] = root_noise(column, rows[name])
        elif isinstance(equation, Choice):
            equations[name] = refit_choice(equation, rows[name], model.inputs(name, rows))
        elif not isinstance(equation, Formula):
            raise InputError(f"an interval needs formulas, and the equation of {name!r} is {equation}")
        elif name in noise:
            inputs, spread = model.inputs(name, rows), model.moments(name, rows)[1]
            if name not in model.laws:
                problem = Regression(inputs, rows[name], spread)
                equations[name] = equation = problem.refit(_flexible(equation, inputs))
            noise[name] = residual_noise(column, rows[name], equation.evaluate(inputs), spread)
    return model.replace(equations=equations, noise=noise)


def _flexible(formula: Formula, inputs: Values) -> Formula:
    """The formula with room to bend otherwise in each curved input, since a curve's form is a guess too."""
    curved = (node for node in formula.walk() if node.op not in ("add", "mul", "variable"))
    terms = []
    for name in dict.fromkeys(name for node in curved for name in node.variables):
        if len(np.unique(inputs[name])) >= _MIN_DISTINCT:
            # Bounded terms, which cannot take over outside the data.
            step = apply("tanh", (variable(name) - inputs[name].mean()) * (0.7 / inputs[name].std()))
            terms += [step, step**2, step**3]
    return add(loosen(formula), *terms)
