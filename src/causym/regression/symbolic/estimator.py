"""Symbolic regression as a scikit-learn estimator."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from causym.core.errors import InputError, unknown_name
from causym.data.tables import named_table, numeric_table, varying_columns
from causym.formula.functions import Array
from causym.formula.tree import number
from causym.regression.symbolic.front import Entry, finish
from causym.regression.symbolic.grammar import Grammar, at_least
from causym.regression.symbolic.pool import Goal
from causym.regression.symbolic.sample import Sample
from causym.regression.symbolic.search import search

_USER = "symbolic regression"
_MAX_SCALE = 1e60


class SymbolicRegressor(RegressorMixin, BaseEstimator):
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
        stop_size = math.inf if self.stop_size is None else at_least(0, "stop_size", self.stop_size)
        goal = Goal(at_least(0, "stop_loss", self.stop_loss), stop_size)
        effort = at_least(0, "effort", self.effort)
        table = _checked(_table(X))
        target = _target(y, len(table))
        inputs = varying_columns(table)
        if inputs.empty or np.ptp(target) == 0:
            mean = number(target.mean() if np.ptp(target) else target[0])
            front = [Entry(grammar.size(mean), float(target.var()), 0.0, mean)]
        else:
            # The matrices are too small to gain from threads, and sums must not depend on their number.
            with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
                sample = Sample.of(list(inputs.columns), inputs.to_numpy().T, target)
                front = finish(search(sample, grammar, goal, effort), sample, grammar)
        self.feature_names_in_ = table.columns.to_numpy(dtype=object)
        self.n_features_in_ = table.shape[1]
        self.front_ = pd.DataFrame(front)
        self.formula_ = min(front, key=lambda entry: entry.score).formula
        return self

    def predict(self, X: Any) -> Array:
        """The formula's value on each row. A DataFrame needs only the columns that the formula uses."""
        check_is_fitted(self)
        table = _table(X)
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] != self.n_features_in_:
                raise InputError(f"X has {table.shape[1]} columns, but the fit had {self.n_features_in_}")
            table.columns = self.feature_names_in_
        used = [name for name in self.formula_.variables if name in table]
        if used:
            numeric_table(table[used], _USER)
        return self.formula_.evaluate(table)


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


@cache
def _thread_pools() -> ThreadpoolController:
    """Looking the libraries up takes longer than an easy fit."""
    return ThreadpoolController()


def _table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return named_table(X)
    if np.ndim(X) != 2:
        raise InputError(f"X must be a DataFrame or a two-dimensional array, not of shape {np.shape(X)}")
    return named_table(pd.DataFrame(X).infer_objects().add_prefix("x"))


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    """The table as finite floats, on scales whose powers the search can square without overflow."""
    table = numeric_table(table, _USER)
    for name, largest in table.abs().max().items():
        if largest and not 1 / _MAX_SCALE <= largest <= _MAX_SCALE:
            raise InputError(
                f"{_USER} needs columns whose largest magnitude is between {1 / _MAX_SCALE:g} and "
                f"{_MAX_SCALE:g}, but that of {name!r} is {largest:g}: rescale it"
            )
    return table


def _target(y: Any, rows: int) -> Array:
    if np.shape(y) not in ((rows,), (rows, 1)):
        raise InputError(f"y must hold one value for each of the {rows} rows, but has shape {np.shape(y)}")
    column = pd.DataFrame(y).infer_objects()
    named = column if isinstance(column.columns[0], str) else column.set_axis(["y"], axis="columns")
    return _checked(named).to_numpy()[:, 0]
