"""GOLEM: a linear Gaussian likelihood, with soft penalties on the edges and on cycles."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from causym.discovery.gradient import inputs
from causym.discovery.gradient.acyclicity import cycle_scratch, exponential_cyclicity, strongest_dag
from causym.discovery.gradient.adaptive import adam_step
from causym.discovery.gradient.compiled import Flags, Floats, kernel
from causym.discovery.gradient.lanes import LANES, entry, load, spread, store, zeros
from causym.discovery.gradient.matrices import invert, multiply, set_identity
from causym.graph import Graph

# A kernel cannot be interrupted, so it returns to Python this often.
_STEPS_PER_CALL = 2000


def golem(
    table: pd.DataFrame,
    *,
    seed: int = 0,
    lambda_1: float = 0.02,
    lambda_2: float = 5.0,
    equal_variances: bool = True,
    learning_rate: float = 1e-3,
    num_iter: int = 100_000,
    graph_thres: float = 0.3,
    normalize: bool = False,
) -> Graph:
    """A DAG by GOLEM, with gCastle's options and defaults. It starts from zero, so `seed` has no effect."""
    inputs.require_non_negative(lambda_1=lambda_1, lambda_2=lambda_2, graph_thres=graph_thres)
    inputs.require_positive(learning_rate=learning_rate)
    inputs.require_counts(num_iter=num_iter)

    def edges(values: Floats) -> Flags:
        model = Golem(values, lambda_1, lambda_2, equal_variances)
        model.train(learning_rate, num_iter)
        return strongest_dag(np.abs(model.weights), graph_thres)

    return inputs.learn_graph(table, "GOLEM", normalize, edges)


def warm_up() -> None:
    """Compile the kernels, or load them from disk."""
    golem(pd.DataFrame(np.eye(4, 2)), num_iter=2)


class _State(NamedTuple):
    # R of the table's QR factors has the table's sums of squares. Unlike XᵀX, it cannot turn them negative.
    triangle: Floats
    weights: Floats
    gradient: Floats
    moments: Floats
    work: Floats
    scratch: Floats
    sparsity: float
    acyclicity: float
    equal_variances: bool


class Golem:
    """The score of `weights[parent, child]` on a table, which is not centred, as in gCastle."""

    def __init__(self, values: Floats, lambda_1: float, lambda_2: float, equal_variances: bool) -> None:
        nodes = values.shape[1]
        triangle, weights, gradient = zeros(3, nodes, nodes)
        triangle[: len(values), :nodes] = np.linalg.qr(values, mode="r")
        buffers = zeros(2, nodes, nodes), zeros(5, nodes, nodes), cycle_scratch(nodes)
        penalties = float(lambda_1), float(lambda_2)
        self._state = _State(triangle, weights, gradient, *buffers, *penalties, bool(equal_variances))
        self.weights, self.gradient = weights[:, :nodes], gradient[:, :nodes]

    def evaluate(self) -> tuple[float, float]:
        """The score and the cyclicity. Fills `gradient`."""
        return _evaluate(self._state)

    def train(self, learning_rate: float, num_iter: int) -> None:
        """Adam. gCastle reports the weights from before its last update, so there is one update fewer."""
        for first in range(1, num_iter, _STEPS_PER_CALL):
            _descend(self._state, float(learning_rate), first, min(first + _STEPS_PER_CALL, num_iter))
            inputs.require_finite(self.weights)


@kernel
def _descend(state: _State, rate: float, first: int, stop: int) -> None:
    for step in range(first, stop):
        _evaluate(state)
        adam_step(state.weights, state.gradient, state.moments, rate, step)


@kernel
def _evaluate(state: _State) -> tuple[float, float]:
    weights, gradient, work = state.weights, state.gradient, state.work
    unmixing, residuals, inverse, squares, errors = work[0], work[1], work[2], work[3], work[4]
    nodes, width = weights.shape
    set_identity(unmixing)
    for row in range(nodes):
        for column in range(0, width, LANES):
            weight = load(weights, row, column)
            store(unmixing, row, column, load(unmixing, row, column) - weight)
            store(squares, row, column, weight * weight)
    multiply(state.triangle, unmixing, residuals)
    multiply(state.triangle.T, residuals, gradient)
    for column in range(0, width, LANES):
        error = spread(0.0)
        for row in range(nodes):
            error += load(residuals, row, column) * load(residuals, row, column)
        store(errors, 0, column, error)

    pooled = score = 0.0
    for child in range(nodes):
        pooled += errors[0, child]
        if not state.equal_variances:
            score += math.log(errors[0, child]) / 2
    if state.equal_variances:
        score = nodes * math.log(pooled) / 2
    cyclicity, exponential = exponential_cyclicity(squares, state.scratch)
    score += state.acyclicity * cyclicity - math.log(invert(unmixing, inverse))

    for child in range(nodes):
        precision = nodes / pooled if state.equal_variances else 1 / errors[0, child]
        for parent in range(nodes):
            weight = entry(weights, parent, child)
            score += state.sparsity * abs(weight)
            slope = entry(inverse, child, parent) - precision * entry(gradient, parent, child)
            slope += state.sparsity * ((weight > 0) - (weight < 0))
            gradient[parent, child] = slope + 2 * state.acyclicity * weight * entry(
                exponential, child, parent
            )
        gradient[child, child] = 0.0
    return score, cyclicity
