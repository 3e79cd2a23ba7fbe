import numpy as np
import pandas as pd
import pytest

from causym import Graph
from causym.formula import parse
from causym.scm.random_models import random_model
from causym.scm.written import observed_graph, written_model
from causym.scores.effects import counterfactual_error, effect_error, intervention_error
from causym.scores.structure import intervention_distance, tree_distance


def line(slope):
    noise = {"distribution": "normal"}
    return written_model({"columns": {"x": noise, "y": {"equation": f"{slope}*x + 10", "noise": noise}}})


def test_errors_of_a_wrong_slope_are_as_worked_out():
    truth, train = line(1), line(1).sample(100_000)
    # Of the two ordered pairs, only x -> y is wrong, and y has an SD of sqrt(2).
    assert effect_error(line(2), truth, train, 0) == pytest.approx(np.sqrt((2**2 / 2) / 2), rel=0.02)
    assert counterfactual_error(line(2), truth, train, 0) == pytest.approx(np.sqrt((2 / 2) / 2), rel=0.1)
    assert effect_error(truth, truth, train, 0) == 0
    assert counterfactual_error(truth, truth, train, 0) == pytest.approx(0, abs=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_a_real_intervention_is_scored_on_the_descendants():
    measured = pd.DataFrame({"x": [4.0, 6.0], "y": [14.0, 16.0]})
    assert intervention_error(line(2), line(1).graph, [("x", measured)], 0) == pytest.approx(1 / 3, abs=0.01)


def test_sid_forgives_a_surplus_arrow_but_not_a_reversed_one():
    chain = Graph("abc", ["ab", "bc"])
    assert intervention_distance(Graph("abc", ["ab", "bc", "ac"]), chain) == 0
    assert intervention_distance(Graph("abc", ["cb", "ba"]), chain) == 6


@pytest.mark.parametrize(
    ("found", "distance"),
    [("0.3*z + 1.9*tanh(x*2.1)", 0), ("2*sin(2*x) + z/3", 1), ("2*tanh(2*x) + z/3 + 1", 1), (None, 10)],
)
def test_tree_distance_ignores_order_and_the_values_of_numbers(found, distance):
    assert tree_distance(found and parse(found), parse("2*tanh(2*x) + z/sqrt(10)")) == distance


@pytest.mark.parametrize("family", [{"confounders": 2}, {"additive": False}])
def test_hidden_columns_stay_out_of_the_true_graph(family):
    settings = random_model(0, 6, **family)
    model = written_model(settings)
    assert observed_graph(model, settings["hidden"]).nodes == tuple(f"V{index}" for index in range(1, 7))
    children = [sum(parent == name for parent, _ in model.graph.arrows) for name in settings["hidden"]]
    assert set(children) == {family.get("confounders", 1)}


def test_the_csuite_graphs_are_the_published_ones(plan_of, root, shared):
    datasets = plan_of((root / "config/beyond.yaml").read_text()).datasets
    for name, edges in pd.read_csv(shared / "data/csuite/edges.csv").groupby("model"):
        settings = datasets[name].settings
        graph = observed_graph(written_model(settings), settings.get("hidden", ()))
        assert graph.arrows == set(zip(edges["source"], edges["target"], strict=True)), name
