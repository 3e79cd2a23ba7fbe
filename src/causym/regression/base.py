"""What the estimators that return a formula share: checked inputs, and prediction."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from causym.core.errors import InputError
from causym.data.tables import named_table, numeric_table
from causym.formula.functions import Array

_USER = "regression"
_MAX_SCALE = 1e60


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """A subclass's `fit` sets `formula_` and calls `_remember`."""

    def predict(self, X: Any) -> Array:
        """The formula's value on each row. A DataFrame needs only the columns that the formula uses."""
        table = self._named(X)
        if used := [name for name in self.formula_.variables if name in table]:
            numeric_table(table[used], _USER)
        return self.formula_.evaluate(table)

    def _remember(self, table: pd.DataFrame) -> None:
        self.feature_names_in_ = table.columns.to_numpy(dtype=object)
        self.n_features_in_ = table.shape[1]

    def _named(self, X: Any) -> pd.DataFrame:
        """`X` as a table. An array's columns get the names that they had in the fit."""
        check_is_fitted(self)
        table = input_table(X)
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] != self.n_features_in_:
                raise InputError(f"X has {table.shape[1]} columns, but the fit had {self.n_features_in_}")
            table.columns = self.feature_names_in_
        return table


def input_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return named_table(X)
    if np.ndim(X) != 2:
        raise InputError(f"X must be a DataFrame or a two-dimensional array, not of shape {np.shape(X)}")
    return named_table(pd.DataFrame(X).infer_objects().add_prefix("x"))


def checked_table(table: pd.DataFrame) -> pd.DataFrame:
    """The table as finite floats, on scales whose powers the search can square without overflow."""
    table = numeric_table(table, _USER)
    for name, largest in table.abs().max().items():
        if largest and not 1 / _MAX_SCALE <= largest <= _MAX_SCALE:
            raise InputError(
                f"{_USER} needs columns whose largest magnitude is between {1 / _MAX_SCALE:g} and "
                f"{_MAX_SCALE:g}, but that of {name!r} is {largest:g}: rescale it"
            )
    return table


def checked_inputs(X: Any) -> pd.DataFrame:
    return checked_table(input_table(X))


def target_values(y: Any, rows: int) -> Array:
    if np.shape(y) not in ((rows,), (rows, 1)):
        raise InputError(f"y must hold one value for each of the {rows} rows, but has shape {np.shape(y)}")
    column = pd.DataFrame(y).infer_objects()
    named = column if isinstance(column.columns[0], str) else column.set_axis(["y"], axis="columns")
    return checked_table(named).to_numpy()[:, 0]
