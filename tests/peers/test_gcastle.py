"""Our gradient methods against the real gCastle, at the same weights."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from causym.discovery.gradient.golem import Golem
from causym.discovery.gradient.grandag import GranDag, Schedule
from causym.discovery.gradient.networks import input_sensitivities, row_blocks
from causym.discovery.gradient.notears import Notears

NODES = 5
CONSTRAINT = 0.7, 3.0
EXACT = {"rtol": 1e-10, "atol": 1e-12}


@pytest.fixture(scope="module")
def given():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(301, NODES))
    values[:, 1] += 2 * values[:, 0]
    values[:, 3] += np.tanh(values[:, 1]) * values[:, 2]
    notears, grandag = Notears(values, [10], 0.01, 0.01), GranDag(values, [10, 10], False, 64)
    return {
        "values": values,
        "constraint": np.array(CONSTRAINT),
        "golem": rng.normal(0, 0.8, (NODES, NODES)) * ~np.eye(NODES, dtype=bool),
        **{f"notears_{i}": part for i, part in enumerate(notears.split(notears.random_parameters(rng)))},
        **{
            f"grandag_{i}": rng.normal(0, 0.4, layer.shape) for i, layer in enumerate(grandag.networks.layers)
        },
        "log_sds": rng.normal(0, 0.3, NODES),
        "batches": grandag.draw_batches(405, rng),
    }


@pytest.fixture(scope="module")
def theirs(given, root, tmp_path_factory, environment):
    python = environment("gcastle").python
    folder = tmp_path_factory.mktemp("gcastle")
    np.savez(folder / "in.npz", **given)
    probe, adapter = Path(__file__).with_name("gcastle_probe.py"), root / "src/causym/discovery/gcastle.py"
    subprocess.run([*python, probe, adapter, folder / "in.npz", folder / "out.npz"], check=True, timeout=600)
    return dict(np.load(folder / "out.npz"))


def grandag_model(given, kind):
    model = GranDag(given["values"], [10, 10], kind == "sigmoid", 64)
    for depth, layer in enumerate(model.networks.layers):
        layer[:] = given[f"grandag_{depth}"]
    model.log_sds[:] = given["log_sds"]
    return model


@pytest.mark.parametrize("equal_variances", [True, False])
def test_golem_has_the_same_score_and_gradient(given, theirs, equal_variances):
    model = Golem(given["values"], 0.02, 5.0, equal_variances)
    model.weights[:] = given["golem"]
    assert_allclose(model.evaluate()[0], theirs[f"golem_{equal_variances}_score"], **EXACT)
    assert_allclose(model.gradient, theirs[f"golem_{equal_variances}_gradient"], **EXACT)


def test_golem_takes_the_same_steps(given, theirs):
    model = Golem(given["values"], 0.02, 5.0, True)
    model.train(1e-3, 300)
    assert_allclose(model.weights, theirs["golem_trained"], atol=1e-8)


def test_notears_has_the_same_lagrangian_gradient_and_edges(given, theirs):
    model = Notears(given["values"], [10], 0.01, 0.01)
    parameters = np.concatenate([given[f"notears_{i}"].ravel() for i in range(3)])
    gradient = np.zeros_like(parameters)
    assert_allclose(
        model.lagrangian(*CONSTRAINT, parameters, gradient), theirs["notears_lagrangian"], **EXACT
    )
    for index, part in enumerate(model.split(gradient)):
        assert_allclose(part, theirs[f"notears_{index}"], **EXACT)
    assert_allclose(model.edge_weights(parameters), theirs["notears_edges"], **EXACT)


@pytest.mark.parametrize("kind", ["leaky-relu", "sigmoid"])
def test_grandag_has_the_same_objective_gradient_and_jacobian(given, theirs, kind):
    model = grandag_model(given, kind)
    assert_allclose(model.evaluate(model.training, *CONSTRAINT), theirs[f"{kind}_objective"], **EXACT)
    assert_allclose(model.log_sd_slopes, theirs[f"{kind}_log_sds"], **EXACT)
    for depth, slopes in enumerate(model.networks.slopes):
        assert_allclose(slopes, theirs[f"{kind}_{depth}"], **EXACT)
    jacobian = NODES * input_sensitivities(model.networks, row_blocks(model.networks, model.training))
    assert_allclose(jacobian, theirs[f"{kind}_jacobian"], **EXACT)


def test_grandag_takes_the_same_steps_on_the_same_batches(given, theirs):
    model = grandag_model(given, "leaky-relu")
    model.train(given["batches"], Schedule(stop_crit_win=10, omega_lambda=0.1, edge_clamp_range=0.01))
    assert model.allowed.sum() < NODES * (NODES - 1)
    assert_array_equal(model.allowed.T, theirs["trained_allowed"])
    assert_allclose(model.networks.layers[2], theirs["trained_top"], atol=1e-6)
    assert_array_equal(model.dag(by_jacobian=True), theirs["trained_dag"])


@pytest.mark.parametrize("method", ["golem", "notears_nonlinear", "grandag"])
def test_the_adapter_finds_one_edge_and_repeats_it(theirs, method):
    assert theirs[f"{method}_first"].tolist() in ([[0, 1]], [[1, 0]])
    assert_array_equal(theirs[f"{method}_first"], theirs[f"{method}_second"])


def test_the_adapter_puts_the_parent_first(theirs):
    assert theirs["golem_first"].tolist() == [[0, 1]]
