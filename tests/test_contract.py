"""What the workflow relies on, for every registered method that is installed."""

import numpy as np
import pandas as pd
import pytest

from causym.core.engines import Engine
from causym.core.errors import UnavailableError
from causym.core.registry import METHODS
from causym.discovery.api import discover_with
from causym.graph import Graph
from causym.regression.fitted import regress_with

# Small budgets, and the public limits that an encrypted search cannot do without.
OPTIONS = {
    "gcastle_golem": {"num_iter": 3000},
    "gcastle_grandag": {"iterations": 300},
    "dasr_he": {
        "candidates": ["`lambda`*C", "`range 1`*C"],
        "polish": 0,
        "limits": {"lambda": [0.5, 6], "range 1": [0.5, 6], "größe": [0, 12]},
    },
    "operon": {"max_evaluations": 50_000},
    "dsr": {"samples": 5000},
    "nggp": {"samples": 5000},
    "pysr": {"niterations": 2},
    "pysr_table_s3": {"niterations": 2},
}


def methods(role):
    return [
        pytest.param(name, marks=[pytest.mark.peer] if entry.install else [], id=name)
        for name, entry in METHODS[role].items()
    ]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    cause, other, noise = rng.uniform(-2, 2, (3, 200)) + np.array([[3], [3], [0]])
    return pd.DataFrame({"lambda": cause, "range 1": other, "größe": 2 * cause + 0.3 * noise})


@pytest.fixture
def engine(unless_peers_are_required):
    def start(role, name):
        try:
            started = Engine(role, name, OPTIONS.get(name))
            started.prepare()
        except UnavailableError as error:
            # No environment of ours holds the R packages miic and synthpop.
            (pytest.skip if name.startswith("r_") else unless_peers_are_required)(str(error))
        return started

    return start


@pytest.mark.parametrize("name", methods("discovery"))
def test_discovery(name, table, engine):
    method, original = engine("discovery", name), table.copy()
    graph = discover_with(method, table, 1)
    assert graph.nodes == tuple(table.columns)
    assert frozenset(("lambda", "größe")) in graph.skeleton
    assert graph == discover_with(method, table, 1)
    assert table.equals(original)


@pytest.mark.parametrize("name", methods("regressor"))
def test_regressor(name, table, engine):
    method, inputs = engine("regressor", name), table[["lambda", "range 1"]]
    fitted = regress_with(method, inputs, table["größe"], 1)
    assert np.mean((fitted.evaluate(table) - 2 * table["lambda"]) ** 2) < 0.1
    assert str(fitted) == str(regress_with(method, inputs, table["größe"], 1))


@pytest.mark.parametrize("name", methods("synthesiser"))
def test_synthesiser(name, table, engine):
    method = engine("synthesiser", name)
    first, again, other = (method.run("synthesise", table, 300, seed=seed) for seed in (1, 1, 2))
    assert list(first.columns) == list(table.columns)
    assert len(first) == 300
    assert first.mean().to_numpy() == pytest.approx(table.mean().to_numpy(), abs=0.6)
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("name", methods("model"))
def test_model(name, table, engine):
    dag = Graph(table.columns, [("lambda", "größe")])
    model = engine("model", name).run("fit_model", table, dag, seed=1)
    assert model.sample(500, 0, do={"lambda": 4.0})["größe"].mean() == pytest.approx(8, abs=0.2)
    assert model.sample(50, 0).equals(model.sample(50, 0))
    moved = model.counterfactual(table, {"lambda": 4.0})["größe"]
    assert moved.to_numpy() == pytest.approx(table["größe"] + 2 * (4 - table["lambda"]), abs=0.3)
