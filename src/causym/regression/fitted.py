"""Any regressor's result: a formula if it has one, else a black box that can only predict."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError
from causym.formula import Formula, parse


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


def regress_with(engine: Engine, inputs: pd.DataFrame, target: pd.Series, seed: int) -> Formula | BlackBox:
    names = tuple(inputs.columns)
    fitted = engine.run("fit", inputs.copy(), target.to_frame().copy(), seed=seed)
    if "handle" in fitted:
        return BlackBox(fitted["name"], names, partial(engine.runner.predict, fitted["handle"]))
    formula = fitted["formula"]
    try:
        if isinstance(formula, Formula) and set(formula.variables) <= set(names):
            return formula
        return parse(str(formula), names)
    except InputError as error:
        raise InputError(f"cannot use the formula of {engine.name} for {target.name!r}: {error}") from None
