"""Any regressor's result: a formula if it has one, else a black box that can only predict."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError, errors_at
from causym.core.runner import decode, encode
from causym.formula import Formula
from causym.formula.piecewise import Piecewise, parse_equation


@dataclass(frozen=True)
class BlackBox:
    """Stands in an SCM where a formula would."""

    name: str
    variables: tuple[str, ...]
    predict: Callable[[pd.DataFrame], np.ndarray]
    size = math.inf

    def evaluate(self, data: Mapping[str, np.ndarray] | pd.DataFrame) -> np.ndarray:
        inputs = pd.DataFrame({name: np.asarray(data[name]) for name in self.variables})
        predictions = np.asarray(self.predict(inputs), dtype=float)
        if len(predictions) != len(inputs):
            raise InputError(f"{self.name} made {len(predictions)} predictions for {len(inputs)} rows")
        return predictions

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.variables)})"


class Fitted(NamedTuple):
    equation: Formula | Piecewise | BlackBox
    details: dict[str, Any]  # whatever the estimator reports in `details_`


def fit_with(
    engine: Engine, inputs: pd.DataFrame, target: pd.Series, seed: int, offered: Mapping[str, Any]
) -> Fitted:
    names = tuple(inputs.columns)
    fitted = engine.run("fit", inputs.copy(), target.to_frame().copy(), seed=seed, **offered)
    details = decode(encode(fitted["details"]))  # in JSON's own types
    if "handle" in fitted:
        return Fitted(
            BlackBox(fitted["name"], names, partial(engine.runner.predict, fitted["handle"])), details
        )
    formula = fitted["formula"]
    if isinstance(formula, Formula | Piecewise) and set(formula.variables) <= set(names):
        return Fitted(formula, details)
    with errors_at(f"cannot use the formula of {engine.name} for {target.name!r}"):
        return Fitted(parse_equation(str(formula), names), details)


def regress_with(engine: Engine, inputs: pd.DataFrame, target: pd.Series, seed: int) -> Formula | BlackBox:
    """The equation of one node of an SCM."""
    equation = fit_with(engine, inputs, target, seed, {}).equation
    if isinstance(equation, Piecewise):
        return BlackBox("Piecewise", equation.variables, equation.evaluate)
    return equation
