import sys

import numpy as np
import pandas as pd
import pytest

import causym
from causym.core import registry
from causym.core.engines import Engine
from causym.core.environments import Environment
from causym.core.errors import CausymError, InputError, UnavailableError
from causym.core.remote import ProcessLostError
from causym.core.runner import decode, encode
from causym.discovery.api import discover_with
from causym.regression.fitted import regress_with

TABLE = pd.DataFrame(
    {"a": [0.1, 1.0, 2.0, 4.0], "range 1": [1.0, 0.0, 3.0, 1.0], "größe": [1.0, 2.0, 2.5, 9.0]}
)
METHODS = """
import os
import networkx, numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression
from neighbour import PAIRS

def pairs(table): print("noise on stdout"); return PAIRS
def digraph(table): return networkx.DiGraph(PAIRS)
def matrix(table): return np.array([[0, 0.5, 0], [0, 0, 1], [0, -2, 0]])
def frame(table): return pd.DataFrame(matrix(table), table.columns, table.columns).iloc[::-1, [1, 2, 0]]
def arcs(table): return pd.DataFrame(PAIRS, columns=["from", "to"])
def stranger(table): return [("a", "b")]
def small(table): return np.zeros((2, 2))
def dies(table): os._exit(3)
def lacks(table): import absent_module
def seeded(table, seed, width=1): return [("a", table.columns[seed * width])]
ready_made = LinearRegression()

class Written:
    def __init__(self, text): self.text = text
    def fit(self, X, y): self.formula_ = self.text
"""


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    (folder / "mine.py").write_text(METHODS)
    (folder / "neighbour.py").write_text(
        'PAIRS = [("a", "range 1"), ("range 1", "größe"), ("größe", "range 1")]'
    )
    return folder / "mine.py"


@pytest.mark.parametrize(
    ("name", "conda"),
    [*((name, "") for name in ("pairs", "digraph", "matrix", "frame", "arcs")), ("pairs", sys.prefix)],
)
def test_every_way_to_return_a_graph_gives_the_same(methods, name, conda):
    graph = discover_with(Engine("discovery", f"{methods}:{name}", conda=conda), TABLE, 0)
    assert (graph.arrows, graph.undirected) == ({("a", "range 1")}, {("range 1", "größe")})


@pytest.mark.parametrize(("name", "message"), [("stranger", "unknown node 'b'"), ("small", "needs 3 rows")])
def test_a_graph_of_other_columns_is_refused(methods, name, message):
    with pytest.raises(ValueError, match=message):
        causym.discover(TABLE, f"{methods}:{name}")


def test_seed_and_options_reach_the_method(methods):
    assert causym.discover(TABLE, f"{methods}:seeded", seed=1, width=2).arrows == {("a", "größe")}
    with pytest.raises(InputError, match="did you mean 'width'"):
        causym.discover(TABLE, f"{methods}:seeded", widht=2)


@pytest.mark.parametrize(
    ("name", "conda"), [("sklearn.linear_model:LinearRegression", sys.prefix), ("{}:ready_made", "")]
)
def test_a_regressor_without_a_formula_still_predicts(methods, name, conda):
    engine = Engine("regressor", name.format(methods), {"fit_intercept": False}, conda=conda)
    inputs = TABLE[["a", "range 1"]]
    fitted = regress_with(engine, inputs, TABLE["größe"], 0)
    slopes = np.linalg.lstsq(inputs, TABLE["größe"])[0]
    assert str(fitted) == "LinearRegression(a, range 1)"
    assert fitted.evaluate(TABLE * 2) == pytest.approx(2 * inputs.to_numpy() @ slopes)


def test_a_formula_may_be_text_but_only_over_the_inputs(methods):
    def fitted(text):
        engine = Engine("regressor", f"{methods}:Written", {"text": text})
        return regress_with(engine, TABLE[["range 1"]], TABLE["a"], 0)

    assert fitted("2*`range 1`").evaluate(TABLE).tolist() == [2, 0, 6, 2]
    with pytest.raises(InputError, match="cannot use the formula"):
        fitted("2*a")


def test_the_death_of_a_methods_own_process_is_an_error(methods):
    with pytest.raises(ProcessLostError, match="exited with code 3"):
        discover_with(Engine("discovery", f"{methods}:dies", conda=sys.prefix), TABLE, 0)


def test_a_missing_module_is_unavailable(methods):
    with pytest.raises(UnavailableError, match="needs the module absent_module"):
        causym.discover(TABLE, f"{methods}:lacks")


def test_an_unbuilt_environment_is_never_replaced_by_ours(methods, tmp_path):
    (tmp_path / "env.yaml").write_text("dependencies: [python]")
    with pytest.raises(UnavailableError, match="build_envs=true"):
        Engine("discovery", f"{methods}:pairs", conda=str(tmp_path / "env.yaml"))


@pytest.mark.parametrize(("script", "ready"), [('mkdir -p "$5"', True), ('mkdir -p "$5"; exit 1', False)])
def test_only_a_finished_build_counts(tmp_path, monkeypatch, script, ready):
    tool = tmp_path / "micromamba"
    tool.write_text(f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("CAUSYM_ENVS", str(tmp_path / "envs"))
    source = tmp_path / "env.yaml"
    source.write_text("dependencies: [python]")
    environment = Environment(source)
    try:
        environment.build()
    except CausymError as error:
        assert not ready, error  # noqa: PT017
    assert environment.is_ready == ready
    source.write_text("dependencies: [python, numpy]")
    assert not environment.is_ready


def test_tables_cross_to_another_process_unchanged():
    table = pd.DataFrame({"x": [0.1 + 0.2, np.nan], "n": [1, 2], "on": [True, False], "kind": ["NA", None]})
    pd.testing.assert_frame_equal(decode(encode([table]))[0], table, check_exact=True)


@pytest.mark.parametrize("name", ["mic", "my file:run", "module:", "rm -rf"])
def test_other_names_are_refused(name):
    with pytest.raises(InputError, match="unknown discovery method"):
        registry.find("discovery", name)
