"""A model's answers to interventions, against the true model's or against real experiments.

Errors are in standard deviations of the training columns, so that all columns count alike.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import networkx
import numpy as np
import pandas as pd

from causym.graph import Graph

EFFECT_ROWS = 5000
COUNTERFACTUAL_ROWS = 500


class Model(Protocol):
    def sample(self, n: int, seed: int = 0, do: Mapping[str, Any] | None = None) -> pd.DataFrame: ...

    def counterfactual(self, rows: pd.DataFrame, do: Mapping[str, Any]) -> pd.DataFrame: ...


def effect_error(model: Model, truth: Model, train: pd.DataFrame, seed: int) -> float:
    """The RMS error of the shift in every other mean, as each column goes from its mean - 1 SD to + 1 SD."""

    def shift(of: Model, column: str) -> pd.Series:
        levels = train[column].mean() + train[column].std() * np.array([-1, 1])
        low, high = (of.sample(EFFECT_ROWS, seed, do={column: level}).mean() for level in levels)
        return high - low

    return _rms(lambda column: (shift(model, column) - shift(truth, column)).to_frame().T, train)


def counterfactual_error(model: Model, truth: Model, train: pd.DataFrame, seed: int) -> float:
    """The RMS error of every other value of new rows, had each column been 1 SD above its mean."""
    seen = truth.sample(COUNTERFACTUAL_ROWS, seed)[train.columns]

    def errors(column: str) -> pd.DataFrame:
        do = {column: train[column].mean() + train[column].std()}
        return model.counterfactual(seen, do) - truth.sample(COUNTERFACTUAL_ROWS, seed, do)  # the same rows

    return _rms(errors, train)


def intervention_error(
    model: Model, truth: Graph, experiments: list[tuple[str, pd.DataFrame]], seed: int
) -> float:
    """The mean relative error of the predicted means of the true descendants of each experiment's target.

    An experiment is the column that was set, and the rows that were then measured.
    """
    errors = []
    for target, rows in experiments:
        values = rows[target].to_numpy()
        predicted = model.sample(
            EFFECT_ROWS, seed, do={target: lambda old, values=values: np.resize(values, len(old))}
        )
        effects = networkx.descendants(Graph(truth.nodes, truth.arrows).to_networkx(), target)
        errors += [abs(predicted[name].mean() / rows[name].mean() - 1) for name in sorted(effects)]
    return float(np.mean(errors))


def _rms(errors_of: Callable[[str], pd.DataFrame], train: pd.DataFrame) -> float:
    spread = train.std()
    others = (train.columns.drop(column) for column in train.columns)
    errors = [
        errors_of(column)[rest] / spread[rest] for column, rest in zip(train.columns, others, strict=True)
    ]
    return float(np.sqrt(np.mean(np.square(errors))))
