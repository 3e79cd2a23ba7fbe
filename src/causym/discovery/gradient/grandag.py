"""GraN-DAG: neural networks with Gaussian noise, whose paths from input to output may form no cycle."""

import math
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from causym.core.errors import unknown_name
from causym.discovery.gradient import inputs
from causym.discovery.gradient.acyclicity import (
    cycle_scratch,
    exponential_cyclicity,
    lagrangian_terms,
    strongest_dag,
)
from causym.discovery.gradient.adaptive import rmsprop_step
from causym.discovery.gradient.compiled import Flags, Floats, Ints, inner_kernel, kernel
from causym.discovery.gradient.lanes import entry, zeros
from causym.discovery.gradient.networks import (
    LEAK,
    Networks,
    input_sensitivities,
    measure_errors,
    new_networks,
    row_blocks,
)
from causym.graph import Graph

_TRAINING_SHARE = 0.8
_NEGLIGIBLE_EDGE = 1e-8
_HALF_LOG_2_PI = math.log(2 * math.pi) / 2


class Schedule(NamedTuple):
    """How the augmented Lagrangian is minimised. The names and the defaults are gCastle's."""

    lr: float = 1e-3
    h_threshold: float = 1e-8
    lambda_init: float = 0.0
    mu_init: float = 1e-3
    omega_lambda: float = 1e-4
    omega_mu: float = 0.9
    edge_clamp_range: float = 1e-4
    stop_crit_win: int = 100


_DEFAULT = Schedule()


def grandag(
    table: pd.DataFrame,
    *,
    seed: int = 0,
    hidden_num: int = 2,
    hidden_dim: int = 10,
    nonlinear: Literal["leaky-relu", "sigmoid"] = "leaky-relu",
    batch_size: int = 64,
    iterations: int = 10_000,
    lr: float = _DEFAULT.lr,
    h_threshold: float = _DEFAULT.h_threshold,
    lambda_init: float = _DEFAULT.lambda_init,
    mu_init: float = _DEFAULT.mu_init,
    omega_lambda: float = _DEFAULT.omega_lambda,
    omega_mu: float = _DEFAULT.omega_mu,
    edge_clamp_range: float = _DEFAULT.edge_clamp_range,
    stop_crit_win: int = _DEFAULT.stop_crit_win,
    jac_thresh: bool = True,
    normalize: bool = False,
) -> Graph:
    """A DAG by GraN-DAG, with gCastle's options and defaults. The last fifth of the rows is held out."""
    if nonlinear not in (choices := ("leaky-relu", "sigmoid")):
        raise unknown_name("nonlinear", nonlinear, choices)
    inputs.require_counts(hidden_num=hidden_num, hidden_dim=hidden_dim, batch_size=batch_size)
    inputs.require_counts(iterations=iterations, stop_crit_win=stop_crit_win)
    inputs.require_positive(lr=lr, mu_init=mu_init)
    inputs.require_non_negative(h_threshold=h_threshold, lambda_init=lambda_init, omega_mu=omega_mu)
    inputs.require_non_negative(omega_lambda=omega_lambda, edge_clamp_range=edge_clamp_range)
    numbers = lr, h_threshold, lambda_init, mu_init, omega_lambda, omega_mu, edge_clamp_range
    schedule = Schedule._make((*map(float, numbers), int(stop_crit_win)))

    def edges(values: Floats) -> Flags:
        rng = np.random.default_rng(seed)
        model = GranDag(values, [hidden_dim] * hidden_num, nonlinear == "sigmoid", batch_size)
        model.randomise(rng)
        model.train(model.draw_batches(iterations, rng), schedule)
        return model.dag(jac_thresh)

    return inputs.learn_graph(table, "GraN-DAG", normalize, edges)


def warm_up() -> None:
    """Compile the kernels, or load them from disk."""
    grandag(pd.DataFrame(np.eye(4, 2)), iterations=1)


class _State(NamedTuple):
    log_sds: Floats
    log_sd_slopes: Floats
    # [child, parent]: whether the edge is still allowed, and the mean absolute product along its paths.
    allowed: Flags
    strengths: Floats
    # [depth, node, unit]: sums over the paths from a layer's inputs up to the output, and down to the table.
    upward: Floats
    downward: Floats
    scratch: Floats
    path_count: float


class GranDag:
    """The networks, their noise and their allowed edges, on a table split for training and validation."""

    def __init__(self, values: Floats, hidden: list[int], sigmoid: bool, batch_size: int) -> None:
        nodes = values.shape[1]
        self.training, self.validation = np.split(values.copy(), [int(_TRAINING_SHARE * len(values))])
        self._batch_size = min(batch_size, len(self.training))
        self.networks = networks = new_networks(nodes, hidden, self._batch_size, sigmoid, extra=nodes)
        self.log_sds, self.log_sd_slopes = networks.weights[0, -nodes:], networks.gradient[0, -nodes:]
        self.allowed = ~np.eye(nodes, dtype=bool)
        upward, downward = np.ones((2, len(hidden) + 2, nodes, max(nodes, *hidden)))
        buffers = zeros(nodes, nodes), upward, downward, cycle_scratch(nodes)
        self._state = _State(
            self.log_sds, self.log_sd_slopes, self.allowed, *buffers, float(math.prod(hidden))
        )

    def randomise(self, rng: np.random.Generator) -> None:
        """Xavier's uniform weights, with the gain of a leaky rectifier."""
        for layer in self.networks.layers:
            weights = layer[:, :, :-1]
            bound = math.sqrt(2 / (1 + LEAK**2) * 6 / sum(weights.shape[1:]))
            weights[:] = rng.uniform(-bound, bound, weights.shape)

    def draw_batches(self, count: int, rng: np.random.Generator) -> Ints:
        """`count` sets of distinct training rows."""
        batches = np.empty((count, self._batch_size), np.int64)
        _shuffle_batches(rng.random(batches.shape), np.arange(len(self.training)), batches)
        return batches

    def evaluate(self, values: Floats, multiplier: float = 0.0, penalty: float = 0.0) -> tuple[float, float]:
        """The mean negative log likelihood and the cyclicity. Fills the gradient of their Lagrangian."""
        blocks = row_blocks(self.networks, values)
        return _evaluate(self.networks, self._state, blocks, len(values), float(multiplier), float(penalty))

    def train(self, batches: Ints, schedule: Schedule) -> None:
        """RMSprop, one step a batch. The constraint tightens whenever the validation score stalls."""
        networks, window = self.networks, schedule.stop_crit_win
        batch, validation = (
            row_blocks(networks, rows) for rows in (self.training[batches[0]], self.validation)
        )
        moments = zeros(2, *networks.weights.shape)
        multiplier, penalty, last_cyclicity = schedule.lambda_init, schedule.mu_init, math.inf
        scores: list[float] = []
        for step in range(0, len(batches) + window - 1, window):
            steps = batches[max(step + 1 - window, 0) : step + 1]
            cyclicity = _descend(
                networks, self._state, self.training, steps, batch, moments, multiplier, penalty, schedule
            )
            inputs.require_finite(networks.weights)
            if cyclicity <= schedule.h_threshold:
                return
            loss, _ = _evaluate(networks, self._state, validation, len(self.validation), 0.0, 0.0)
            scores.append(loss + lagrangian_terms(cyclicity, multiplier, penalty))
            if step > 0 and step % (2 * window) == 0 and _stalled(*scores[-3:], schedule=schedule):
                multiplier += penalty * cyclicity
                if cyclicity > schedule.omega_mu * last_cyclicity:
                    penalty *= 10
                last_cyclicity = cyclicity
                scores[-1] = loss + lagrangian_terms(cyclicity, multiplier, penalty)
                moments[:] = 0

    def dag(self, by_jacobian: bool) -> Flags:
        """The strongest acyclic edges, by their effect on the likelihood or else by their paths."""
        self.evaluate(self.training)
        if by_jacobian:
            nodes = len(self.allowed)  # `evaluate` has made each error's weight a mean over rows and nodes
            strengths = nodes * input_sensitivities(self.networks, row_blocks(self.networks, self.training))
        else:
            strengths = self._state.strengths[:, : len(self.allowed)].T
        inputs.require_finite(strengths)
        return strongest_dag(strengths, _NEGLIGIBLE_EDGE)


def _stalled(first: float, middle: float, last: float, *, schedule: Schedule) -> bool:
    """Whether the score rises steadily, or falls steadily but slowly."""
    steady = min(first, last) < middle < max(first, last)
    return steady and (last - first) / schedule.stop_crit_win > -schedule.omega_lambda


@kernel
def _shuffle_batches(uniforms: Floats, rows: Ints, batches: Ints) -> None:
    for batch in range(len(batches)):
        for place in range(batches.shape[1]):
            other = place + int(uniforms[batch, place] * (len(rows) - place))
            rows[place], rows[other] = rows[other], rows[place]
            batches[batch, place] = rows[place]


@kernel
def _descend(
    networks: Networks,
    state: _State,
    training: Floats,
    batches: Ints,
    blocks: Floats,
    moments: Floats,
    multiplier: float,
    penalty: float,
    schedule: Schedule,
) -> float:
    """Take a step on each batch, until the graph is acyclic. Returns the cyclicity before the last step."""
    nodes, size, cyclicity = training.shape[1], batches.shape[1], math.inf
    for batch in range(len(batches)):
        for place in range(size):
            block, row = divmod(place, blocks.shape[2])
            for node in range(nodes):
                blocks[block, node, row] = entry(training, batches[batch, place], node)
        _, cyclicity = _evaluate(networks, state, blocks, size, multiplier, penalty)
        rmsprop_step(networks.weights, networks.gradient, moments, schedule.lr)
        for child in range(nodes):
            for parent in range(nodes):
                if state.strengths[child, parent] <= schedule.edge_clamp_range:
                    state.allowed[child, parent] = False
        if cyclicity <= schedule.h_threshold:
            break
    return cyclicity


@kernel
def _evaluate(
    networks: Networks, state: _State, blocks: Floats, rows: int, multiplier: float, penalty: float
) -> tuple[float, float]:
    nodes = len(state.allowed)
    _zero_forbidden(networks.layers[0], state.allowed)
    for node in range(nodes):
        networks.precisions[node] = math.exp(-2 * state.log_sds[node]) / (rows * nodes)
    measure_errors(networks, blocks)
    loss = _HALF_LOG_2_PI
    for node in range(nodes):
        misfit = networks.precisions[node] * networks.errors[node]
        loss += misfit / 2 + state.log_sds[node] / nodes
        state.log_sd_slopes[node] = 1 / nodes - misfit

    _sum_paths(networks.layers, state.upward)
    for child in range(nodes):
        for parent in range(nodes):
            state.strengths[child, parent] = state.upward[0, child, parent] / state.path_count
    cyclicity, exponential = exponential_cyclicity(state.strengths, state.scratch)
    pull = (multiplier + penalty * cyclicity) / state.path_count
    for child in range(nodes):
        for parent in range(nodes):
            state.downward[0, child, parent] = pull * exponential[parent, child]
    _add_path_slopes(networks.layers, networks.slopes, state.upward, state.downward)
    _zero_forbidden(networks.slopes[0], state.allowed)
    return loss, cyclicity


@inner_kernel
def _zero_forbidden(first_layer: Floats, allowed: Flags) -> None:
    for child in range(len(allowed)):
        for parent in range(len(allowed)):
            if not allowed[child, parent]:
                for unit in range(first_layer.shape[1]):
                    first_layer[child, unit, parent] = 0.0


@inner_kernel
def _sum_paths(layers: tuple[Floats, ...], upward: Floats) -> None:
    for depth in range(len(layers) - 1, -1, -1):
        for node in range(upward.shape[1]):
            weights, above = layers[depth][node], upward[depth + 1]
            for source in range(weights.shape[1] - 1):
                paths = 0.0
                for unit in range(len(weights)):
                    paths += abs(entry(weights, unit, source)) * entry(above, node, unit)
                upward[depth, node, source] = paths


@inner_kernel
def _add_path_slopes(
    layers: tuple[Floats, ...], slopes: tuple[Floats, ...], upward: Floats, downward: Floats
) -> None:
    for depth in range(len(layers)):
        for node in range(upward.shape[1]):
            weights, gradient, below = layers[depth][node], slopes[depth][node], downward[depth]
            for unit in range(len(weights)):
                paths, above = 0.0, upward[depth + 1, node, unit]
                for source in range(weights.shape[1] - 1):
                    weight = entry(weights, unit, source)
                    signed = ((weight > 0) - (weight < 0)) * entry(below, node, source)
                    gradient[unit, source] += above * signed
                    paths += weight * signed
                downward[depth + 1, node, unit] = paths
