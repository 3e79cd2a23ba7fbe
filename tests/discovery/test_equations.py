"""Discovery by equations on models whose graph is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causym
from causym.core.errors import InputError
from causym.discovery.equations import arrow_stability, equation_search, equations
from causym.graph import Graph
from causym.graph.knowledge import Knowledge
from causym.scm.random_models import random_model
from causym.scm.written import written_model
from causym.scores.graph import graph_scores

LINEAR_GAUSSIAN = {"shapes": ["linear"], "products": 0, "noises": ["normal"]}


def random_draw(seed, columns, rows, **options):
    model = written_model(random_model(seed, columns, **options))
    return model.sample(rows, seed), model.graph


def gaussian_chain(rows=1000):
    values = np.random.default_rng(0).normal(size=(rows, 3)).cumsum(axis=1)
    return pd.DataFrame(values, columns=["a", "b", "c"])


@pytest.mark.parametrize(("columns", "rows"), [(10, 1000), (20, 1000), (8, 4000)])
def test_random_models(columns, rows):
    table, truth = random_draw(50, columns, rows)
    assert graph_scores(causym.discover(table, "equations"), truth)["directed_f1"] >= 0.9


@pytest.mark.parametrize(
    "effect",
    [
        pytest.param(lambda rng, a, b: a - b + rng.uniform(-1, 1, len(a)), id="linear"),
        pytest.param(lambda rng, a, b: a * b + 0.5 * rng.normal(size=len(a)), id="interaction"),
        pytest.param(lambda rng, a, b: a + np.exp(b / 2) * rng.normal(size=len(a)), id="spread"),
        pytest.param(lambda rng, a, b: np.exp(a + b + rng.laplace(size=len(a)) / 2), id="multiplicative"),
        pytest.param(lambda rng, a, b: np.sin(2 * a) + b + rng.standard_t(2, len(a)) / 3, id="outliers"),
        pytest.param(lambda rng, a, b: rng.poisson(np.exp((a + b) / 2)), id="count"),
        pytest.param(lambda rng, a, b: np.maximum(a + b + rng.normal(size=len(a)), 0), id="cut off"),
        pytest.param(lambda rng, a, b: a + b + rng.logistic(size=len(a)) / 2 > 0, id="boolean"),
        pytest.param(lambda rng, a, b: (a + 5) / (b + 6), id="exact"),
    ],
)
def test_kinds_of_effect(effect):
    rng = np.random.default_rng(1)
    a, b, other = rng.normal(size=(3, 1000))
    table = pd.DataFrame({"y": effect(rng, a, b), "a": a, "b": b, "other": other})
    assert equations(table) == Graph(table.columns, [("a", "y"), ("b", "y")])


def test_a_pair_is_directed_by_the_shape_of_its_noise():
    cause, noise = np.random.default_rng(0).uniform(size=(2, 1000))
    assert equations(pd.DataFrame({"y": cause + noise, "x": cause})).arrows == {("x", "y")}


def test_symprod_from_100_rows(symprod):
    assert sum(equations(symprod.sample(100, seed)) == symprod.graph for seed in range(10)) >= 8


@pytest.mark.parametrize("name", ["colliders", "colliders_noisy"])
def test_colliders(plan_of, name):
    model = written_model(plan_of().datasets[name].settings)
    assert equations(model.sample(1000, 0)) == model.graph


def test_a_linear_gaussian_chain_is_undetermined():
    found = equation_search(gaussian_chain())
    assert found.graph == Graph("abc", undirected=[("a", "b"), ("b", "c")])
    assert found.undetermined == found.dag.arrows
    assert len(found.dag.parents("b")) < 2


def test_a_collider_determines_the_arrows_below_it():
    a, b, first, second = np.random.default_rng(0).normal(size=(4, 1000))
    table = pd.DataFrame({"a": a, "b": b, "c": a + b + first, "d": a + b + first + second})
    assert equations(table) == Graph("abcd", [("a", "c"), ("b", "c"), ("c", "d")])


@pytest.mark.parametrize(
    "knowledge", [{"required": [("c", "b")]}, {"forbidden": [("b", "c")]}, {"tiers": [["c"], ["a", "b"]]}]
)
def test_knowledge_of_one_arrow_directs_the_chain(knowledge):
    assert equations(gaussian_chain(), **knowledge) == Graph("abc", [("c", "b"), ("b", "a")])


def test_knowledge_chooses_the_column_that_a_relation_is_solved_for():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    table = pd.DataFrame({"a": a, "b": b, "total": a + b})
    assert equation_search(table, tiers=[["total", "a"], ["b"]]).dag.parents("b") == ("a", "total")


def test_mistyped_knowledge_is_refused():
    with pytest.raises(InputError, match="did you mean 'a'"):
        equations(gaussian_chain(), required=[("A", "b")])


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), order=st.permutations([f"V{index}" for index in range(1, 7)]))
def test_knowledge_holds_even_against_the_data(seed, order):
    table, _ = random_draw(seed, 6, 200)
    options = {
        "required": [order[:2], order[1:3]],
        "forbidden": [order[3:5]],
        "tiers": [order[:2], order[4:]],
    }
    found, knowledge = equation_search(table, **options), Knowledge(**options)
    assert knowledge.required <= found.graph.arrows
    assert all(knowledge.allows(*arrow) for arrow in found.dag.arrows)
    assert all(knowledge.allows(child, parent) for parent, child in found.undetermined)
    assert len(found.dag.causal_order()) == 6


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), options=st.sampled_from([{}, LINEAR_GAUSSIAN]))
def test_names_order_and_units_change_nothing(seed, options):
    rng = np.random.default_rng(seed)
    table, _ = random_draw(seed, 6, 200, **options)
    table = table.assign(V1=table.V1.round(), V2=np.exp(table.V2))
    scales = rng.choice([1e-9, -1.0, 2.54, 1e12], 6)
    changed = ((table + rng.uniform(-300, 300, 6)) * scales)[rng.permutation(table.columns)]
    names = dict(zip(table.columns, rng.permutation(list("abcdef")).tolist(), strict=True))
    found, again = equation_search(table), equation_search(changed.rename(columns=names))
    assert {(names[parent], names[child]) for parent, child in found.dag.arrows} == again.dag.arrows
    assert {(names[parent], names[child]) for parent, child in found.undetermined} == again.undetermined


def test_exact_relations_survive_a_change_of_units(symprod):
    table = symprod.sample(200, 0)
    changed = ((table + np.arange(7)) * [1e-9, 3, 1e12, -1, 0.1, 7, 1]).iloc[:, ::-1]
    assert equations(changed).arrows == symprod.graph.arrows


def test_stability_tells_firm_arrows_from_undirected_edges():
    table = gaussian_chain(400)
    table["d"] = table.c.abs() + np.random.default_rng(1).normal(size=400) / 2
    shares = arrow_stability(table, 5).set_index(["parent", "child"])
    assert shares.index[0] == ("c", "d")
    assert shares.loc["c", "d"].tolist() == [1, 0, 1]
    assert shares.loc["a", "b"].undirected >= 0.6
    assert shares.loc["a", "b"].adjacent == shares.loc["b", "a"].adjacent == 1


def test_of_two_exact_spellings_the_simpler_is_chosen(symprod):
    """X2 is also a function of X0, Z1 and Z2, which splines fit all but exactly at this size."""
    for seed in range(3):
        assert equations(symprod.sample(1000, seed)).parents("X2") == ("X0", "X1", "Z2")
