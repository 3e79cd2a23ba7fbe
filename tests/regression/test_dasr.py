import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from causym.core.errors import InputError
from causym.data.cohorts import ett_cohort, gfr_cohort
from causym.formula.piecewise import parse_equation
from causym.regression.dasr import DASRRegressor, DistilSRRegressor

TUBE = ["age", "height", "weight"]
DIAMETER = ["age/4 + 4", "height/30 + 2", "weight/10 + 3.5"]
DEPTH = ["age/2 + 12", "height*0.1 + 4"]
GFR = "(141 * SCR^-1.209) * 0.993^age"
GFR_STRATA = ["female", "SCR <= 0.9 - 0.2*female"]
CHILDREN = ett_cohort(300, 0)
ADULTS = gfr_cohort(400, 0)[["age", "female", "SCR"]]
NOISE = np.random.default_rng(1).normal(size=400)
both_rules = pytest.mark.parametrize("selection", ["held_out", "training"])


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def numbers(formula):
    return [node.value for node in formula.walk() if node.op == "number"]


@both_rules
def test_an_exact_equation_one_edit_away(selection):
    model = DASRRegressor("age/4 + 4", selection=selection).fit(CHILDREN[TUBE], CHILDREN.age**0.45 + 3.1)
    assert (model.formula_.size, numbers(model.formula_)) == (5, pytest.approx([0.45, 3.1]))
    assert (model.base_, model.changes_) == ("age/4 + 4", ("symbol 2: / becomes ^",))
    assert model.details_["edited_symbols"] == "+ ^ C age C"


def test_a_base_that_is_right_is_not_changed():
    y = 130 * ADULTS.SCR**-0.8 * 0.99**ADULTS.age + 3 * NOISE
    model = DASRRegressor(GFR, features=["age", "SCR"]).fit(ADULTS, y)
    best = curve_fit(lambda X, a, b, c: a * X.SCR**b * c**X.age, ADULTS, y, [130, -0.8, 0.99])[0]
    assert model.changes_ == ()
    assert numbers(model.formula_) == pytest.approx(best, rel=1e-5)


def test_the_constants_of_the_base_are_a_start():
    x = np.linspace(1000, 1010, 50)
    y = 5 / ((x - 1004.3) * (x - 1004.3) + 0.2)
    model = DASRRegressor("4/((x0 - 1004.1)*(x0 - 1004.5) + 0.4)", edits=0, selection="training")
    assert rmse(model.fit(x[:, None], y), x[:, None], y) < 1e-4


def test_screening_finds_what_fitting_every_row_finds():
    cohort = ett_cohort(3000, 3)
    screened, full = [
        DASRRegressor(DIAMETER, selection="training", screening_rows=rows).fit(cohort[TUBE], cohort.diameter)
        for rows in (64, 3000)
    ]
    assert screened.front_.loss.tolist() == pytest.approx(full.front_.loss.tolist())


def test_the_front_reports_its_own_formulas():
    X, y = CHILDREN[TUBE], CHILDREN.diameter
    model = DASRRegressor(DIAMETER).fit(X, y)
    front = model.front_
    assert front.loss.tolist() == pytest.approx([np.mean((f.evaluate(X) - y) ** 2) for f in front.formula])
    assert front["size"].tolist() == sorted(formula.size for formula in front.formula)
    assert model.formula_ == front.formula[front.score.idxmin()]


def test_with_no_base_it_starts_from_least_squares():
    X, y = CHILDREN[TUBE], CHILDREN.depth
    model = DASRRegressor(edits=0).fit(X, y)
    assert model.predict(X) == pytest.approx(LinearRegression().fit(X, y).predict(X))
    left_out = cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())
    assert model.front_.expected_loss[0] == pytest.approx(np.mean((left_out - y) ** 2), rel=0.005)
    curved = 2 * X.height + 0.5 * X.weight + 1.5**X.age + 7
    assert rmse(DASRRegressor(edits=1).fit(X, curved), X, curved) < 1e-6


def test_the_papers_rule_fits_each_stratum_apart():
    y = 120 - 0.5 * ADULTS.age + 10 * NOISE
    model = DASRRegressor("age*2 + 3", GFR_STRATA, "training", edits=0).fit(ADULTS, y)
    assert model.features_ == ("age",)
    assert len(model.formula_.pieces) == 4
    for condition, formula in model.formula_.pieces:
        rows = condition.holds(ADULTS)
        assert numbers(formula) == pytest.approx(np.polyfit(ADULTS.age[rows], y[rows], 1))
    assert parse_equation(str(model.formula_)) == model.formula_


def test_the_default_shares_the_constants_that_do_not_differ():
    def truth(X, men, women, power, decline):
        return np.where(X.female, women, men) * X.SCR**power * decline**X.age

    y = truth(ADULTS, 140, 115, -0.8, 0.993) + 3 * NOISE
    model = DASRRegressor(GFR, GFR_STRATA).fit(ADULTS, y)
    men, women, *shared = curve_fit(truth, ADULTS, y, [140, 115, -0.8, 0.993])[0]
    assert {str(condition): numbers(formula) for condition, formula in model.formula_.pieces} == {
        "female == 0": pytest.approx([men, *shared], rel=1e-4),
        "female == 1": pytest.approx([women, *shared], rel=1e-4),
    }


def test_the_default_finds_a_slope_that_differs_and_ignores_an_idle_split():
    y = np.where(ADULTS.SCR <= 0.9, 0.5, -0.5) * ADULTS.age + 60 + NOISE
    model = DASRRegressor("age*2 + 3", ["age <= 50", "SCR <= 0.9"]).fit(ADULTS, y)
    (low, rising), (_, falling) = model.formula_.pieces
    assert str(low) == "SCR <= 0.9"
    assert numbers(rising) + numbers(falling) == pytest.approx([0.5, 60, -0.5, 60], rel=0.01)
    assert numbers(rising)[1] == numbers(falling)[1]


def test_the_default_beats_the_papers_rule_on_new_patients():
    new = gfr_cohort(2000, 99)

    def error(selection, seed):
        cohort = gfr_cohort(80, seed)
        model = DASRRegressor(GFR, GFR_STRATA, selection).fit(cohort[list(ADULTS)], cohort.gfr)
        return np.mean(np.abs(model.formula_.evaluate(new) - new.gfr))

    assert all(error("held_out", seed) < error("training", seed) for seed in range(2))


@both_rules
def test_empty_and_tiny_strata_are_named_and_still_predicted(selection):
    X = pd.DataFrame({"x": np.linspace(1, 9, 42), "site": ["a", "b"] * 20 + ["c", "c"]})
    model = DASRRegressor("x*2 + 3", ["site", "x <= 20"], selection, edits=0).fit(X, 3 * X.x + 1)
    assert model.small_strata_['site == "c" and x <= 20'] == 2
    assert model.small_strata_['site == "a" and x > 20'] == 0
    assert model.predict(pd.DataFrame({"x": [2, 30], "site": ["c", "a"]})) == pytest.approx([7, 91])


def test_an_unseen_category_is_named():
    model = DASRRegressor("age*2 + 3", "female", edits=0).fit(ADULTS, ADULTS.age + 9 * ADULTS.female)
    with pytest.raises(InputError, match="no piece covers 400 of the 400 rows; the first has female = 2"):
        model.predict(ADULTS.assign(female=2))


@both_rules
@pytest.mark.parametrize("shift", [0, 1.3])
def test_a_power_of_a_feature_that_is_zero_or_negative(selection, shift):
    X = pd.DataFrame({"x": np.linspace(-4, 4, 81)})
    y = 2 * np.sign(X.x - shift / 3) * np.abs(X.x - shift / 3) ** 1.6
    base = "3*(x - 1)^1.2" if shift else "3*x^1.2"
    assert rmse(DASRRegressor(base, selection=selection, edits=1).fit(X, y), X, y) < 1e-6


def test_only_the_papers_rule_allows_a_pole_between_the_rows():
    X = pd.DataFrame({"x": np.r_[np.linspace(1, 4, 30), np.linspace(6, 9, 30)]})
    y, between = 1 / (X.x - 5), pd.DataFrame({"x": np.linspace(4, 6, 2000)})
    paper, default = (DASRRegressor("2/(x - 5.1)", selection=s).fit(X, y) for s in ("training", "held_out"))
    assert np.abs(paper.predict(between)).max() > 100
    assert np.abs(default.predict(between)).max() < 10


@settings(max_examples=12)
@given(
    rows=st.integers(3, 30),
    scale=st.sampled_from([1e-6, 1, 1e6]),
    values=st.sampled_from([(1,), (0, 1), (-2, -1, 0, 1, 2), (0.5, 3, 70)]),
    selection=st.sampled_from(["held_out", "training"]),
    seed=st.integers(0, 99),
)
def test_awkward_tables_give_an_equation_near_the_mean_at_worst(rows, scale, values, selection, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": scale * random.choice(values, rows), "g": random.integers(0, 2, rows)})
    y = scale * random.choice(values, rows)
    model = DASRRegressor("x/4 + 4", "g", selection, seed).fit(X, y)
    assert rmse(model, X, y) <= 1.5 * y.std() + 1e-6 * scale
    assert parse_equation(str(model.formula_)) == model.formula_


def test_it_is_a_repeatable_scikit_learn_estimator():
    X, y = CHILDREN[TUBE].to_numpy(), CHILDREN.depth.to_numpy()
    model = DASRRegressor("x0/2 + 12").fit(X, y)
    assert clone(model).fit(X, y).formula_ == model.formula_
    assert pickle.loads(pickle.dumps(model)).score(X, y) == model.score(X, y) > 0.85


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"bases": "agee/4"}, {}, "did you mean 'age'"),
        ({"bases": [4]}, {}, "bases must be text"),
        ({"selection": "heldout"}, {}, "did you mean 'held_out'"),
        ({"features": ["SCR"]}, {}, "features must include it"),
        ({"features": ["scr"]}, {}, "did you mean 'SCR'"),
        ({"edits": -1}, {}, "edits must be"),
        ({}, {"SCR": np.nan}, "'SCR' lacks 400"),
        ({}, {"SCR": "high"}, "needs numeric columns"),
        ({"strata": "SCR <= 1"}, {"SCR": np.nan}, "no stratum covers 400"),
        ({"bases": ()}, {f"x{i}": np.sin(i * np.arange(400)) for i in range(20)}, "lower edits"),
        ({"bases": "2/age", "edits": 0}, {"age": 0}, "none of the 1 candidates"),
    ],
)
def test_bad_input_is_named(options, change, message):
    with pytest.raises(InputError, match=message):
        DASRRegressor(**{"bases": "age/4 + 4", **options}).fit(ADULTS.assign(**change), NOISE)


def test_predict_names_the_rows_it_cannot_do():
    model = DASRRegressor("age^0.5 + 3", edits=0).fit(CHILDREN[TUBE], CHILDREN.diameter)
    with pytest.raises(InputError, match="undefined on 1 rows; the first has age = -1"):
        model.predict(pd.DataFrame({"age": [1, -1]}))
    with pytest.raises(InputError, match="'age' lacks 1"):
        model.predict(pd.DataFrame({"age": [1, np.nan]}))


def test_distilsr_needs_no_base():
    X = CHILDREN[["age", "height"]][:60]
    formula = DistilSRRegressor().fit(X, (X.age + X.height) ** 0.58).formula_
    assert (formula.size, numbers(formula)) == (5, pytest.approx([0.58]))


def test_the_published_tube_equations(shared):
    table = pd.read_csv(shared / "data/ett_snuh/data.csv").dropna().rename(columns={"age_cal": "age"})
    diameter = DASRRegressor(DIAMETER, selection="training").fit(table[TUBE], table.airway_tube_size)
    assert diameter.formula_.variables == ("age",)
    assert numbers(diameter.formula_) == pytest.approx([0.48872, 3.10747], abs=2e-5)
    depth = DASRRegressor(DEPTH, selection="training").fit(table[TUBE], table.fixed)
    assert round(rmse(depth, table[TUBE], table.fixed), 3) <= 1.030
