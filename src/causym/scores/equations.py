"""A fitted model's equations against the true ones."""

import numpy as np
import pandas as pd

from causym.scm.model import SCM


def node_errors(model: SCM, truth: SCM, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """The MSE of each true equation's column, predicted from the true roots of the test rows alone.

    The predictions pass through the model's own equations, so an error carries on to the descendants.
    A column that the model takes for a root is predicted by its training mean.
    """
    given = {root: np.full(len(test), train[root].mean()) for root in model.roots}
    given |= {root: test[root].to_numpy() for root in truth.roots}
    predicted = model.solve(given)
    return {column: float(np.mean((predicted[column] - test[column]) ** 2)) for column in truth.equations}
