"""The gradients against finite differences, and the shared kernels against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize, special

from causym.discovery.gradient.acyclicity import strongest_dag
from causym.discovery.gradient.golem import Golem
from causym.discovery.gradient.grandag import GranDag
from causym.discovery.gradient.lbfgsb import minimise
from causym.discovery.gradient.notears import Notears

SEEDS, NODES, ROWS = st.integers(0, 2**32), st.integers(2, 18), st.integers(3, 300)


def slope_along(function, point, direction, step=1e-7):
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)


@given(SEEDS, NODES, ROWS, st.booleans())
def test_golem_score_and_gradient(seed, nodes, rows, equal_variances):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, nodes))
    model = Golem(values, 0.02, 5.0, equal_variances)
    weights, direction = rng.normal(0, 0.7, (2, nodes, nodes)) * ~np.eye(nodes, dtype=bool)

    def score(point):
        errors = np.square(values - values @ point).sum(axis=0)
        fit = nodes * np.log(errors.sum()) if equal_variances else np.log(errors).sum()
        penalties = 0.02 * np.abs(point).sum() + 5 * (np.trace(linalg.expm(point**2)) - nodes)
        return fit / 2 - np.linalg.slogdet(np.eye(nodes) - point)[1] + penalties

    model.weights[:] = weights
    assert model.evaluate()[0] == pytest.approx(score(weights), rel=1e-10)
    assert np.vdot(model.gradient, direction) == pytest.approx(
        slope_along(score, weights, direction), rel=1e-4
    )


@given(SEEDS, NODES, ROWS, st.integers(1, 11), st.sampled_from([1, 1000]))
def test_notears_loss_and_gradient(seed, nodes, rows, units, scale):
    rng = np.random.default_rng(seed)
    values = scale * rng.normal(size=(rows, nodes))
    model = Notears(values, [units], 0.0, 0.0)
    point, direction = model.random_parameters(rng), model.random_parameters(rng)
    negative, positive, top = model.split(point)
    first = positive - negative
    hidden = special.expit(np.einsum("nui,ri->rnu", first[..., :-1], values) + first[..., -1])
    predicted = (hidden * top[:, 0, :-1]).sum(axis=2) + top[:, 0, -1]
    cycles = np.linalg.matrix_power(np.eye(nodes) + np.square(first[..., :-1]).sum(axis=1) / nodes, nodes)
    expected = np.square(predicted - values).sum() / rows / 2, np.trace(cycles) - nodes
    assert model.evaluate(point) == pytest.approx(expected, rel=1e-11)

    model, gradient = Notears(values / scale, [units], 0.1, 0.2), np.zeros_like(point)
    slope = slope_along(lambda x: model.lagrangian(0.5, 2.0, x, gradient), point, direction)
    model.lagrangian(0.5, 2.0, point, gradient)
    assert gradient @ direction == pytest.approx(slope, rel=1e-4)


@given(SEEDS, NODES, ROWS, st.integers(1, 11), st.booleans())
def test_grandag_gradient(seed, nodes, rows, units, sigmoid):
    rng = np.random.default_rng(seed)
    model = GranDag(rng.normal(size=(rows, nodes)), [units, 3], sigmoid, 64)
    model.allowed &= rng.random((nodes, nodes)) < 0.8
    point, direction = rng.normal(0, 0.4, (2, *model.networks.weights.shape))

    def lagrangian(weights):
        model.networks.weights[:] = weights
        loss, cyclicity = model.evaluate(model.training, 0.5, 2.0)
        return loss + 0.5 * cyclicity + cyclicity**2

    slope = slope_along(lagrangian, point, direction)
    lagrangian(point)
    assert np.vdot(model.networks.gradient, direction) == pytest.approx(slope, rel=1e-4)


def test_batches_hold_distinct_rows_and_favour_none():
    model = GranDag(np.zeros((100, 2)), [2, 2], False, 64)
    batches = model.draw_batches(2000, np.random.default_rng(0))
    assert all(len(set(batch)) == 64 for batch in batches.tolist())
    assert np.bincount(batches.ravel()) == pytest.approx(np.full(80, 1600), rel=0.05)


@given(SEEDS, st.integers(5, 40))
def test_lbfgsb_probes_the_same_points_as_scipy(seed, size):
    rng = np.random.default_rng(seed)
    start = rng.normal(size=size)
    lower, upper = rng.choice([-np.inf, 0, 0.5], size), rng.choice([np.inf, np.inf, 0.5, 2], size)
    lower[:2], upper[:2] = (-np.inf, 0), np.inf
    ours, theirs = [], []

    def objective(point, gradient, visited=ours):
        visited.append(point.copy())
        gradient[:] = optimize.rosen_der(point)
        return float(optimize.rosen(point))

    found = minimise(objective, start, lower, upper)
    reference = optimize.minimize(
        lambda point: (objective(point, gradient := np.zeros(size), theirs), gradient),
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower, upper),
    )
    np.testing.assert_allclose(ours[:20], theirs[:20], atol=1e-6)
    assert optimize.rosen(found) == pytest.approx(reference.fun, rel=1e-6, abs=1e-6)


def test_pruning_drops_the_weakest_edges_until_no_cycle_is_left():
    strengths = np.array([[0, 3, 0, 0.5], [0, 0, 2, 4], [1, 0, 0, 0], [0, 0, 0, 0]])
    assert np.argwhere(strongest_dag(strengths, 0.3)).tolist() == [[0, 1], [1, 2], [1, 3]]
    assert np.argwhere(strongest_dag(np.triu(strengths), 0.5)).tolist() == [[0, 1], [1, 2], [1, 3]]
    assert strongest_dag(np.triu(strengths), 0.3).sum() == 4
