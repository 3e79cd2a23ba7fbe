"""Symbolic regression as a scikit-learn estimator."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from causym.core.errors import unknown_name
from causym.core.options import check_number
from causym.core.threads import one_blas_thread
from causym.data.tables import varying_columns
from causym.formula.tree import number
from causym.regression.base import FormulaRegressor, checked_inputs, target_values
from causym.regression.symbolic.front import Entry, finish
from causym.regression.symbolic.grammar import Grammar
from causym.regression.symbolic.pool import Goal
from causym.regression.symbolic.sample import Sample
from causym.regression.symbolic.search import search


class SymbolicRegressor(FormulaRegressor):
    """Finds a short formula for a target, in the data's own units. The same data give the same formula.

    Parameters
    ----------
    max_size : the largest summed cost of a formula's symbols.
    operators : names of the operators allowed. By default those of Table S3, with its safe forms.
    costs : changes to Table S3's costs, by operator, "number" or "variable".
    nesting : `{outer: {inner: depth}}`, how deep `inner` may nest inside `outer`. By default Table S3's.
    stop_loss, stop_size : the search stops at a formula whose mean squared error over the target's
        variance is below `stop_loss` (or is only rounding), and whose size is below `stop_size`.
    effort : scales the work spent when the search does not stop early.

    Attributes
    ----------
    formula_ : the formula of the front with the shortest description length.
    front_ : a DataFrame of `size`, `loss` (mean squared error), `score` and `formula`, smallest first.
    """

    def __init__(
        self,
        max_size: float = 40,
        operators: Sequence[str] | None = None,
        costs: Mapping[str, float] | None = None,
        nesting: Mapping[str, Mapping[str, int]] | None = None,
        stop_loss: float = 0.0,
        stop_size: float | None = None,
        effort: float = 1.0,
    ) -> None:
        self.max_size = max_size
        self.operators = operators
        self.costs = costs
        self.nesting = nesting
        self.stop_loss = stop_loss
        self.stop_size = stop_size
        self.effort = effort

    def fit(self, X: Any, y: Any) -> Self:
        """Search for `y` as a formula of the columns of `X`. An array's columns are named x0, x1, ..."""
        grammar = Grammar(self.operators, self.costs, self.nesting, self.max_size)
        stop_size = math.inf if self.stop_size is None else check_number("stop_size", self.stop_size, 0)
        goal = Goal(check_number("stop_loss", self.stop_loss, 0), stop_size)
        effort = check_number("effort", self.effort, 0)
        table = checked_inputs(X)
        target = target_values(y, len(table))
        inputs = varying_columns(table)
        if inputs.empty or np.ptp(target) == 0:
            mean = number(target.mean() if np.ptp(target) else target[0])
            front = [Entry(grammar.size(mean), float(target.var()), 0.0, mean)]
        else:
            # The matrices are too small to gain from threads, and sums must not depend on their number.
            with np.errstate(all="ignore"), one_blas_thread():
                sample = Sample.of(list(inputs.columns), inputs.to_numpy().T, target)
                front = finish(search(sample, grammar, goal, effort), sample, grammar)
        self._remember(table)
        self.front_ = pd.DataFrame(front)
        self.formula_ = min(front, key=lambda entry: entry.score).formula
        return self


def table_s3(**options: Any) -> SymbolicRegressor:
    """An estimator with the literal limits of the MIIC-SR paper's Table S3. `options` override them."""
    settings = SymbolicRegressor(max_size=10, stop_loss=1e-10, stop_size=10).get_params()
    for name in options.keys() - settings.keys():
        raise unknown_name("option", name, settings)
    return SymbolicRegressor(**{**settings, **options})


def warm_up() -> None:
    """Compile the numerical loops, or load them from their cache, so that no later fit pays for it."""
    x = np.linspace(1, 2, 20)
    SymbolicRegressor(effort=0.01).fit(x[:, None], np.sin(x**3 + np.exp(3 * x)))
