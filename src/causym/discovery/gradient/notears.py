"""NOTEARS-MLP: least squares by neural networks, under a constraint that their inputs form no cycle."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.discovery.gradient import inputs
from causym.discovery.gradient.acyclicity import cycle_scratch, lagrangian_terms, polynomial_cyclicity
from causym.discovery.gradient.compiled import Flags, Floats, kernel
from causym.discovery.gradient.lanes import entry, zeros
from causym.discovery.gradient.lbfgsb import minimise
from causym.discovery.gradient.networks import Networks, layer_views, measure_errors, new_networks, row_blocks
from causym.graph import Graph

# The penalty grows tenfold until the cyclicity has shrunk to this share.
_PROGRESS = 0.25


def notears_nonlinear(
    table: pd.DataFrame,
    *,
    seed: int = 0,
    lambda1: float = 0.01,
    lambda2: float = 0.01,
    max_iter: int = 100,
    h_tol: float = 1e-8,
    rho_max: float = 1e16,
    w_threshold: float = 0.3,
    hidden_layers: Sequence[int] = (10, 1),
    normalize: bool = False,
) -> Graph:
    """A graph by NOTEARS-MLP, with gCastle's options and defaults. `hidden_layers` ends in the output, 1."""
    inputs.require_non_negative(lambda1=lambda1, lambda2=lambda2, h_tol=h_tol, w_threshold=w_threshold)
    inputs.require_counts(max_iter=max_iter)
    inputs.require_positive(rho_max=rho_max)
    if rho_max <= 1:
        raise InputError(f"rho_max must exceed the first penalty, which is 1, but is {rho_max}")
    if not isinstance(hidden_layers, Sequence) or len(hidden_layers) < 2 or hidden_layers[-1] != 1:
        raise InputError(f"hidden_layers must list one or more widths and then 1, not {hidden_layers!r}")
    inputs.require_counts(**{f"hidden_layers[{depth}]": width for depth, width in enumerate(hidden_layers)})

    def edges(values: Floats) -> Flags:
        model = Notears(values, list(hidden_layers[:-1]), lambda1, lambda2)
        start = model.random_parameters(np.random.default_rng(seed))
        return model.edge_weights(model.train(start, max_iter, h_tol, rho_max)) > w_threshold

    return inputs.learn_graph(table, "NOTEARS", normalize, edges)


def warm_up() -> None:
    """Compile the kernels, or load them from disk."""
    notears_nonlinear(pd.DataFrame(np.eye(4, 2)), max_iter=1)


class Notears:
    """The objective on a table.

    The first layer is a positive part less a negative part, which makes its L1 norm smooth. The parameters
    are that negative part, then all layers as `Networks` has them, with the positive part as the first.
    """

    def __init__(self, values: Floats, hidden: list[int], lambda1: float, lambda2: float) -> None:
        rows, nodes = values.shape
        self._networks = networks = new_networks(nodes, hidden, rows, sigmoid=True)
        networks.precisions[:] = 1 / rows
        self.shapes = [layer.shape for layer in (networks.layers[0], *networks.layers)]
        self.lower, self.upper, lasso, ridge = np.zeros((4, sum(map(math.prod, self.shapes))))
        self.lower[:], self.upper[:] = -np.inf, np.inf
        for part in range(2):
            self.split(self.lower)[part][:, :, :-1] = 0
            self.split(self.upper)[part][range(nodes), :, range(nodes)] = 0
            self.split(lasso)[part][:, :, :-1] = lambda1
        for layer in self.split(ridge)[1:]:
            layer[:, :, :-1] = lambda2
        self._strengths = zeros(nodes, nodes)
        self._fixed = (
            networks,
            row_blocks(networks, values),
            lasso,
            ridge,
            self._strengths,
            cycle_scratch(nodes),
        )

    def split(self, parameters: Floats) -> list[Floats]:
        """Views of the negative part, the positive part and the later layers, as `[node, unit, input]`."""
        return layer_views(parameters, self.shapes)

    def random_parameters(self, rng: np.random.Generator) -> Floats:
        bounds = [np.full(math.prod(shape), (shape[2] - 1) ** -0.5) for shape in self.shapes]
        return np.concatenate([rng.uniform(-bound, bound) for bound in bounds])

    def lagrangian(self, multiplier: float, penalty: float, parameters: Floats, gradient: Floats) -> float:
        """The penalised loss with the constraint's terms. Fills `gradient`."""
        return _evaluate(*self._fixed, multiplier, penalty, parameters, gradient)[0]

    def evaluate(self, parameters: Floats) -> tuple[float, float]:
        """The penalised loss and the cyclicity."""
        loss, cyclicity = _evaluate(*self._fixed, 0.0, 0.0, parameters, np.empty_like(parameters))
        inputs.require_finite(loss)
        return loss, cyclicity

    def edge_weights(self, parameters: Floats) -> Floats:
        """`[parent, child]`: the norm of the first layer's weights on that parent."""
        self.evaluate(parameters)
        return np.sqrt(self._strengths[:, : len(self._strengths)].T)

    def train(self, parameters: Floats, max_iter: int, h_tol: float, rho_max: float) -> Floats:
        """Dual ascent on the augmented Lagrangian."""
        multiplier, penalty, cyclicity = 0.0, 1.0, math.inf
        for _ in range(max_iter):
            goal = _PROGRESS * cyclicity
            while penalty < rho_max:
                objective = partial(self.lagrangian, multiplier, penalty)
                parameters = minimise(objective, parameters, self.lower, self.upper)
                _, cyclicity = self.evaluate(parameters)
                if cyclicity <= goal:
                    break
                penalty *= 10
            multiplier += penalty * cyclicity
            if cyclicity <= h_tol or penalty >= rho_max:
                break
        return parameters


@kernel
def _evaluate(
    networks: Networks,
    blocks: Floats,
    lasso: Floats,
    ridge: Floats,
    strengths: Floats,
    scratch: Floats,
    multiplier: float,
    penalty: float,
    parameters: Floats,
    gradient: Floats,
) -> tuple[float, float]:
    first, weights, slopes = networks.layers[0], networks.weights[0], networks.gradient[0]
    nodes, units, split = len(first), first.shape[1], first.size
    for i in range(len(parameters) - split):
        weights[i] = parameters[split + i] - (parameters[i] if i < split else 0.0)
    measure_errors(networks, blocks)

    loss = 0.0
    for child in range(nodes):
        loss += networks.precisions[child] * networks.errors[child] / 2
        for parent in range(nodes):
            strength = 0.0
            for unit in range(units):
                strength += first[child, unit, parent] * first[child, unit, parent]
            strengths[child, parent] = strength
    cyclicity, power = polynomial_cyclicity(strengths, scratch)
    pull = 2 * (multiplier + penalty * cyclicity)
    for child in range(nodes):
        for unit in range(units):
            for parent in range(nodes):
                networks.slopes[0][child, unit, parent] += (
                    pull * entry(power, parent, child) * first[child, unit, parent]
                )

    for i in range(len(parameters) - split):
        slope = slopes[i] + ridge[split + i] * weights[i]
        gradient[split + i] = lasso[split + i] + slope
        loss += ridge[split + i] * weights[i] * weights[i] / 2
        if i < split:
            gradient[i] = lasso[i] - slope
            loss += lasso[i] * (parameters[i] + parameters[split + i])
    return loss + lagrangian_terms(cyclicity, multiplier, penalty), cyclicity
