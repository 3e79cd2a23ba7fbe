import networkx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import causym
from causym.formula import parse
from causym.scm.noiseless import fit_without_graph
from causym.scm.random_models import random_model
from causym.scm.written import written_model
from causym.scores.formula import same_form


def test_symprod_is_the_papers_model(symprod):
    rows = symprod.sample(5000, 0)
    assert rows.X1.to_numpy() == pytest.approx(2 * np.tanh(2 * rows.X0) + rows.Z1 / 10**0.5)
    assert rows.X2.to_numpy() == pytest.approx(rows.X0 * rows.X1 / 2 + rows.Z2 / 2**0.5)
    assert rows.X3.to_numpy() == pytest.approx(np.tanh(1.5 * rows.X0) + 0.3**0.5 * rows.Z3)
    for column, law in {"X0": stats.norm, "Z1": stats.t(3), "Z2": stats.laplace, "Z3": stats.norm}.items():
        assert stats.kstest(rows[column], law.cdf).pvalue > 0.001


def test_steel_is_distributed_as_the_reference_table(plan_of, shared):
    ours = written_model(plan_of().datasets["steel"].settings).sample(5000, 0)
    theirs = pd.read_csv(shared / "reference/miic/data/steel_n5000.csv.gz")
    assert ours.Y.to_numpy() == pytest.approx(ours.K0 + (ours.Ku - ours.K0) * special.gamma(1 + 1 / ours.m))
    assert min(stats.ks_2samp(ours.iloc[:, i], theirs.iloc[:, i]).pvalue for i in range(9)) > 0.001
    assert ours.corr().to_numpy() == pytest.approx(theirs.corr().to_numpy(), abs=0.07)


def test_noise_is_a_setting(plan_of):
    rows = written_model(plan_of().datasets["colliders_noisy"].settings).sample(5000, 0)
    assert (rows.B - 2.5 * rows.Z - 2.2 * rows.K).std() == pytest.approx(0.1, rel=0.05)


def test_an_intervention_moves_only_the_descendants(symprod):
    seen, done = symprod.sample(50, 3), symprod.sample(50, 3, do={"X1": 2.0})
    assert done.X2.to_numpy() == pytest.approx(seen.X0 + seen.Z2 / 2**0.5)
    assert (done.X1 == 2).all()
    assert done.drop(columns=["X1", "X2"]).equals(seen.drop(columns=["X1", "X2"]))


def test_an_undefined_value_is_an_error_and_not_a_nan():
    model = written_model({"columns": {"x": {"distribution": "normal"}, "y": "log(x)"}})
    with pytest.raises(causym.CausymError, match="equation of 'y'"):
        model.sample(20)


def test_miic_sr_finds_the_graph_and_equations_of_table_s1(symprod):
    scm = causym.fit(symprod.sample(10_000, 5), discovery="miic")
    assert scm.graph == symprod.graph
    assert all(same_form(scm.equations[node], true) for node, true in symprod.equations.items())


@pytest.mark.parametrize("form", [list, networkx.DiGraph, lambda pairs: causym.Graph("xyz", pairs)])
def test_a_fit_keeps_the_spread_and_drops_a_needless_parent(form):
    x, z, noise = np.random.default_rng(0).normal(size=(3, 2000))
    table = pd.DataFrame({"x": x, "y": 2 * x + noise, "z": z})
    scm = causym.fit(table, form([("x", "y"), ("z", "y"), ("x", "z")]))
    assert scm.graph.arrows == {("x", "y")}
    assert scm.sample(20_000).cov().to_numpy() == pytest.approx(table.cov().to_numpy(), abs=0.2)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([("X0", "X1"), ("X1", "X2"), ("X2", "X0")], "cycle"),
        ([("x0", "X1")], "did you mean 'X0'"),
        (["X0", "X1"], "pairs"),
        (networkx.Graph([("X0", "X1")]), "directed"),
    ],
)
def test_a_bad_graph_is_refused(symprod, graph, message):
    with pytest.raises(causym.InputError, match=message):
        causym.fit(symprod.sample(50), graph)


def test_with_no_graph_the_better_fit_breaks_a_cycle():
    table = pd.DataFrame({"x": [1.0, 2, 3], "y": [2.0, 4, 6]})
    used, set_aside = fit_without_graph(
        table, lambda _, target: parse({"x": "0.4*y", "y": "2*x"}[target.name])
    )
    assert (list(used), list(set_aside)) == (["y"], ["x"])


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(2, 12), st.integers(1, 3))
def test_random_models_have_unit_variances_and_few_parents(seed, columns, max_parents):
    model = written_model(random_model(seed, columns, max_parents))
    assert model.sample(4000).std().to_numpy() == pytest.approx(1, abs=0.15)
    assert max(len(model.graph.parents(node)) for node in model.columns) <= max_parents
