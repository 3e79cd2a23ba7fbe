import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import r2_score

import causym
from causym.scm.checks import contradictions, held_out_scores
from causym.scm.random_models import random_model
from causym.scm.written import written_model
from causym.scores.effects import effect_error, intervention_error
from causym.scores.formula import same_form

pytestmark = pytest.mark.filterwarnings("ignore::causym.ExtrapolationWarning")


@pytest.fixture(scope="module")
def chain():
    a, b, c = np.random.default_rng(1).normal(size=(3, 500))
    return pd.DataFrame({"a": a, "b": a + b, "c": a + b + c})


def test_samples_keep_types_bounds_and_means(mixed, mixed_model):
    table, edges = mixed
    rows = mixed_model.sample(100_000)
    assert mixed_model.graph.arrows == set(edges)
    assert rows.dtypes.equals(table.dtypes)
    assert rows.visits.min() == rows.cost.min() == 0
    numbers = ["age", "treated", "level", "visits", "cost"]
    assert rows[numbers].mean().to_numpy() == pytest.approx(table[numbers].mean().to_numpy(), rel=0.03)
    for name in ("site", "grade"):
        shares = table[name].value_counts(normalize=True).to_dict()
        assert rows[name].value_counts(normalize=True).to_dict() == pytest.approx(shares, abs=0.02)


@pytest.mark.parametrize("age", [25, 65])
def test_probabilities_and_spreads_follow_the_parents(mixed_model, age):
    assert mixed_model.sample(20_000, do={"age": age}).treated.mean() == pytest.approx(
        special.expit((age - 45) / 10), abs=0.03
    )
    level = mixed_model.sample(20_000, do={"age": age, "treated": True, "site": "south"}).level
    assert (level.mean(), level.std()) == pytest.approx((11 + 0.2 * age, age / 45), abs=0.15)


def test_effects_from_the_table_alone_beat_lines_on_the_true_graph():
    truth = written_model(random_model(3, 6))
    table = truth.sample(1000, 3)
    lines = causym.fit(table, truth.graph, regressor="linear")
    assert effect_error(causym.fit(table), truth, table, 0) < effect_error(lines, truth, table, 0) / 2


def test_the_exact_symprod_equations_come_from_100_rows(symprod):
    model = causym.fit(symprod.sample(100, 0))
    assert all(same_form(model.equations[name], true) for name, true in symprod.equations.items())
    assert model.noise.keys().isdisjoint(symprod.equations)


@pytest.mark.parametrize("seed", range(4))
def test_a_line_stays_a_line_far_outside_the_data(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 2, 300)
    model = causym.fit(pd.DataFrame({"x": x, "y": 3 * x + x * rng.laplace(size=300) / 4}), [("x", "y")])
    line = stats.linregress(x, model.equations["y"].evaluate({"x": x}))
    assert model.equations["y"].evaluate({"x": [10]}) == pytest.approx(line.intercept + 10 * line.slope)


@pytest.mark.parametrize(("noise", "beyond"), [(0.1, 1.3 + 3 * 1.3), (0.001, 4 + 0.3 * 16)])
def test_a_curve_goes_on_beyond_the_data_only_if_it_stands_out_from_the_noise(noise, beyond, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.random(4000)
    table = pd.DataFrame({"x": x, "y": x + 0.3 * x**2 + noise * rng.normal(size=4000)})
    causym.fit(table, [("x", "y")]).save(tmp_path / "model.json")
    means = [causym.load(tmp_path / "model.json").sample(5000, do={"x": at}).y.mean() for at in (0.5, 4)]
    assert means == pytest.approx([0.575, beyond], rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_noisy_rows_buy_no_curve(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 400))
    model = causym.fit(pd.DataFrame({"x": x, "y": abs(x) * noise}), [("x", "y")])
    rows = model.sample(5000, do={"x": 2})
    assert (rows.y.mean(), rows.y.std()) == pytest.approx((0, 2), abs=0.35)


def test_the_light_tunnel_is_predicted_under_its_real_interventions(shared):
    folder = shared / "data/light_tunnel"
    table = pd.read_csv(folder / "reference.csv")
    graph = causym.Graph(table.columns, pd.read_csv(folder / "edges.csv").itertuples(index=False))
    groups = pd.read_csv(folder / "interventions.csv").groupby("experiment")
    experiments = [(name.split("_")[0], rows) for name, rows in groups]
    assert intervention_error(causym.fit(table, graph), graph, experiments, 0) < 0.03


def test_unusable_columns_are_set_aside_by_name(chain, caplog):
    odd = {
        "patient_id": np.arange(500) // 2 * 7,
        "row": np.arange(500),
        "code": [f"p{index}" for index in range(500)],
        "day": pd.date_range("2020-01-01", periods=500),
        "town": [f"t{index % 250}" for index in range(500)],
        "empty": np.nan,
    }
    model = causym.fit(chain.assign(**odd, same=2.5, word="x"))
    assert list(model.set_aside) == list(odd)
    assert all(repr(name) in caplog.text for name in odd)
    assert model.sample(3)[["same", "word"]].to_numpy().tolist() == [[2.5, "x"]] * 3
    assert "row" in causym.fit(chain.assign(**odd), [], keep=["row"]).columns
    with pytest.raises(causym.InputError, match="'day' cannot be used"):
        causym.fit(chain.assign(**odd), required=[("day", "a")])


def test_each_equation_uses_the_rows_that_it_can(chain):
    table = chain.assign(a=chain.a.where(chain.index < 250), c=chain.c.where(chain.index >= 250))
    rows = causym.fit(table, [("a", "b"), ("b", "c")]).sample(20_000)
    assert rows.cov().to_numpy() == pytest.approx(np.array([[1, 1, 1], [1, 2, 2], [1, 2, 3]]), abs=0.5)
    assert rows.notna().all(axis=None)
    with pytest.raises(causym.InputError, match=r"complete rows.*'a' lacks 250"):
        causym.fit(table)


def test_a_graph_is_found_from_fewer_rows_than_columns():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 15)))
    assert np.isfinite(causym.fit(wide).sample(50)).all(axis=None)


@pytest.mark.parametrize("discovery", ["equations", "pc"])
def test_knowledge_holds_and_settles_directions(chain, discovery):
    assert len(causym.fit(chain, discovery=discovery).undetermined) == 2
    model = causym.fit(chain, discovery=discovery, tiers=[["c"], ["b"], ["a"]], required=[("c", "a")])
    assert (model.graph.arrows, model.undetermined) == ({("c", "b"), ("b", "a"), ("c", "a")}, set())
    banned = [("a", "b"), ("b", "a")]
    assert causym.fit(chain, discovery=discovery, forbidden=banned).graph.arrows.isdisjoint(banned)


def test_a_law_is_kept_and_a_rough_one_refined(chain):
    model = causym.fit(chain, laws={"b": "1.1*a"}, rough_laws={"c": "b/2 + 1"})
    assert (str(model.equations["b"]), model.laws) == ("1.1*a", ("b",))
    assert model.equations["c"].evaluate({"b": [-1, 1]}) == pytest.approx([-1, 1], abs=0.2)


def test_a_bidirected_edge_correlates_without_causing(chain):
    model = causym.fit(chain[["a", "b"]], causym.Graph("ab", bidirected=[("a", "b")]))
    assert model.sample(5000).corr().loc["a", "b"] == pytest.approx(chain.a.corr(chain.b), abs=0.04)
    assert model.sample(9, do={"a": 1}).b.equals(model.sample(9).b)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"laws": {"b": "__import__('os')"}}, "the law of 'b'"),
        ({"laws": {"b": "A"}}, "did you mean 'a'"),
        ({"laws": {"b": "log(a)"}}, "undefined"),
        ({"laws": {"b": "a", "a": "b"}}, "cycle"),
        ({"laws": {"b": "a"}, "rough_laws": {"b": "a"}}, "both"),
        ({"keep": ["d"]}, "unknown column"),
        ({"discovery": "equation"}, "did you mean 'equations'"),
    ],
)
def test_mistakes_are_named(chain, options, message):
    with pytest.raises(causym.InputError, match=message):
        causym.fit(chain, **options)


def test_checks_pass_the_true_graph_and_fault_a_missing_arrow(chain):
    model = causym.fit(chain, [("a", "b"), ("b", "c")])
    assert contradictions(model, chain) == []
    found = contradictions(causym.fit(chain, [("a", "b")]), chain)
    assert found
    assert all("c" in finding[:2] for finding in found)


def test_held_out_scores_are_the_shares_explained(mixed, mixed_model):
    table = mixed[0]
    mean = 10 + 0.2 * table.age + 3 * table.treated - 2 * (table.site == "south")
    true = {
        "level": r2_score(table.level, mean),
        "treated": r2_score(table.treated, special.expit((table.age - 45) / 10)),
    }
    scores = held_out_scores(mixed_model, table)
    assert {name: scores[name] for name in true} == pytest.approx(true, abs=0.06)


def test_models_import_without_heavy_packages():
    code = "import sys, causym.scm.written, causym.scm.storage, causym.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"pandas", "sklearn", "numba"}.isdisjoint(loaded.split())
