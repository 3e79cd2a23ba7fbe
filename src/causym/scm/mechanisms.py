"""Fitting one column: its equation, its noise, and how the size of the noise varies."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError
from causym.formula import Formula, parse
from causym.noise.distributions import Categorical, Distribution, Empirical
from causym.noise.spread import Spread, fit_spread
from causym.regression.fitted import BlackBox, regress_with
from causym.regression.symbolic import SymbolicRegressor
from causym.scm.columns import Column, Values, Variables
from causym.scm.extrapolation import slight_curves
from causym.scm.logistic import fit_choice
from causym.scm.model import Equation
from causym.scm.screening import Screened
from causym.scm.selection import Regression, is_rounding

MAX_STORED_VALUES = 2000
_EFFORT = 0.3
_RIVALS = 4
_MEETINGS = 16
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Mechanism:
    column: Column
    equation: "Equation | None" = None
    noise: Distribution | None = None
    spread: Spread | None = None


class Fitter:
    """Fits each column on the rows in which it and its parents are present."""

    def __init__(self, data: Screened, regressor: str, seed: int, threads: int) -> None:
        self._data, self._seed, self._threads = data, seed, threads
        self._engine = None if regressor == "symbolic" else Engine("regressor", regressor, threads=threads)
        self._variables = Variables(data.types.values())

    def root(self, name: str) -> Mechanism:
        return Mechanism(
            self._data.types[name], noise=root_noise(self._data.types[name], self._data.values[name])
        )

    def learn(self, name: str, parents: Sequence[str], required: Collection[str]) -> Mechanism:
        """A column that needs none of its parents is a root. The `required` parents are used regardless."""
        if not parents:
            return self.root(name)
        column, problem = self._data.types[name], self._problem(name, parents)
        if not (problem.inputs and np.ptp(problem.target)):
            return self.root(name)
        groups = {
            parent: names
            for parent in parents
            if (names := [each for each in self._data.types[parent].variables if each in problem.inputs])
        }
        if column.outcomes:
            choice = fit_choice(column, problem.target, problem.inputs, groups, required)
            return Mechanism(column, choice) if choice.variables else self.root(name)
        equation = self._regress(name, problem)
        used = self._variables.columns(equation.variables)
        unused = [names for parent, names in groups.items() if parent in required and parent not in used]
        if unused and isinstance(equation, Formula):
            needed = [each for names in unused for each in names[len(names) > 1 :]]
            equation = problem.rounded(problem.complete(equation, needed))
        if isinstance(equation, Formula) and not self._engine:
            ranges = {each: self._data.types[each].observed for each in groups}
            slight = slight_curves(equation, problem.inputs, ranges, problem.loss(equation))
            column = replace(column, straight_beyond=slight)
        mechanism = _with_noise(column, equation, problem)
        return mechanism if equation.variables or mechanism.spread else self.root(name)

    def follow(self, name: str, law: Formula, rough: bool) -> Mechanism:
        """A column with a known law. DASR refines a rough one first."""
        problem = self._problem(name, self._variables.columns(law.variables), law.variables)
        equation: Formula | BlackBox = law
        if rough:
            engine = Engine("regressor", "dasr", {"bases": [str(law)]}, self._threads)
            equation = self._run(engine, name, problem)
        return _with_noise(self._data.types[name], equation, problem)

    def _problem(self, name: str, parents: Sequence[str], names: Sequence[str] | None = None) -> Regression:
        rows = self._data.complete([name, *parents], f"the equation of {name!r}")
        values = {column: rows[column].to_numpy(copy=True) for column in rows}
        offered = [
            each
            for column in map(self._data.types.__getitem__, parents)
            for each in column.variables[len(column.levels) == 2 :]  # one of two levels says it all
        ]
        inputs = self._variables.inputs(offered if names is None else names, values)
        if names is None:
            names = [each for each in offered if np.ptp(inputs[each])]
        return Regression({each: inputs[each] for each in names}, values[name])

    def _regress(self, name: str, problem: Regression) -> Formula | BlackBox:
        if self._engine:
            return self._run(self._engine, name, problem)
        search = SymbolicRegressor(effort=_EFFORT).fit(pd.DataFrame(problem.inputs), problem.target)
        return problem.choose(search.formula_, search.front_.nsmallest(_RIVALS, "score")["formula"])

    def _run(self, engine: Engine, name: str, problem: Regression) -> Formula | BlackBox:
        return regress_with(
            engine, pd.DataFrame(problem.inputs), pd.Series(problem.target, name=name), self._seed
        )


def root_noise(column: Column, values: np.ndarray) -> Distribution:
    values = np.asarray(values)[~np.isnan(values)]
    if column.outcomes:
        return Categorical(tuple(np.bincount(values.astype(int), minlength=len(column.outcomes)).tolist()))
    return Empirical(values).thinned(MAX_STORED_VALUES)


def _with_noise(column: Column, equation: Formula | BlackBox, problem: Regression) -> Mechanism:
    if isinstance(equation, Formula):
        equation = parse(str(equation))  # the very tree that a saved model gives back
    inputs: Values = problem.inputs or {column.name: problem.target}
    mean = equation.evaluate(inputs)
    if bad := np.count_nonzero(~np.isfinite(mean)):
        raise InputError(f"the equation of {column.name!r} is undefined in {bad} of {len(mean)} rows")
    if is_rounding(problem.target - mean, problem.target):
        # An exact law holds beyond the values that happened to be seen.
        return Mechanism(replace(column, bounds=(-math.inf, math.inf)), equation)
    residuals = problem.target - mean
    spread = fit_spread(problem.inputs, mean, residuals)
    if spread:
        spread = replace(spread, formula=parse(str(spread.formula)))
    scale = spread.evaluate(inputs, mean) if spread else np.ones(len(mean))
    return Mechanism(column, equation, residual_noise(column, problem.target, mean, scale), spread)


def residual_noise(
    column: Column, target: np.ndarray, mean: np.ndarray, scale: np.ndarray | float
) -> Empirical:
    """The scaled residuals, shifted so that the column keeps its mean once it is rounded and bounded."""
    residuals = (target - mean) / scale
    # Each row meets the residuals of several others, spread evenly over their quantiles.
    levels = (np.arange(len(mean)) * _GOLDEN + np.arange(_MEETINGS)[:, None] / _MEETINGS) % 1
    tolerance = 0.005 * target.std()

    def calibrated(noise: np.ndarray) -> tuple[np.ndarray, float]:
        """The shifted noise, and the bias that is left."""
        drawn = mean + scale * Empirical(noise).quantile(levels)
        shift, step = 0.0, float(np.ptp(noise)) / 2
        for _ in range(20):
            bias = column.conform(drawn + scale * shift).mean() - target.mean()
            if abs(bias) <= tolerance:
                break
            shift, step = shift - math.copysign(step, bias), step / 2
        return noise + shift, abs(bias)

    if column.whole or column.bounds != (-math.inf, math.inf):
        shifted, bias = calibrated(residuals)
        if column.whole and bias > tolerance and np.ptp(residuals):
            # Equal residuals all round the other way at once, so no shift fits until they are blurred.
            blurred = residuals + (levels[0] - 0.5) / scale
            shifted, _ = calibrated(blurred * residuals.std() / blurred.std())
        residuals = shifted
    return Empirical(residuals).thinned(MAX_STORED_VALUES)
