import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import causym
from causym.formula import parse
from causym.noise.distributions import Normal
from causym.scm.choice import Choice
from causym.scm.columns import Column
from causym.scm.random_models import random_model
from causym.scm.written import written_model


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["V1", "V2", "V3"]), st.sampled_from([0.5, lambda old: 2 * old]))
def test_counterfactuals_of_a_known_model_are_the_true_ones(seed, column, setting):
    truth, do = written_model(random_model(seed, 5)), {column: setting}
    found = truth.counterfactual(truth.sample(20, seed), do)
    assert found.to_numpy() == pytest.approx(truth.sample(20, seed, do).to_numpy())


def test_setting_a_column_to_its_observed_value_returns_the_rows(mixed, mixed_model):
    rows = mixed[0].iloc[50:10:-1].assign(extra="kept")
    rows = rows.assign(level=rows.level.where(rows.index % 5 > 0))
    for name in mixed_model.columns:
        assert mixed_model.counterfactual(rows, {name: rows[name]}).equals(rows)
        assert mixed_model.counterfactual(rows, {name: lambda old: old}).equals(rows)


def test_a_counterfactual_moves_only_what_it_reaches(mixed, mixed_model):
    table = mixed[0]
    found = mixed_model.counterfactual(table, {"treated": True})
    assert found.dtypes.equals(table.dtypes)
    assert found[table.treated].equals(table[table.treated])
    assert found[["age", "site"]].equals(table[["age", "site"]])
    assert (found.level - table.level)[~table.treated].mean() == pytest.approx(3, abs=0.15)


def test_a_missing_input_gives_a_missing_counterfactual(mixed, mixed_model):
    rows = mixed[0].head(2).assign(treated=False, age=[np.nan, 40])
    found = mixed_model.counterfactual(rows, {"treated": True})
    assert found[["level", "grade", "visits"]].isna().to_numpy().tolist() == [
        [True, True, False],
        [False] * 3,
    ]


def test_counterfactual_categories_match_rejection_sampling():
    choice = Choice(Column("y", "str", tuple("abc")), dict(enumerate(map(parse, ["0", "x", "1 - x"]))))
    rng, n = np.random.default_rng(0), 200_000
    before, after = {"x": np.zeros(n)}, {"x": np.full(n, 1.0)}
    gumbel = rng.gumbel(size=(3, n))
    seen, then = ((gumbel + np.array(odds)[:, None]).argmax(axis=0) for odds in ([0, 0, 1], [0, 1, 0]))
    found = choice.evaluate(after, choice.infer(before, seen.astype(float), rng)).astype(int)
    joint = [np.bincount(3 * seen + each, minlength=9) / n for each in (found, then)]
    assert joint[0] == pytest.approx(joint[1], abs=0.005)


def test_soft_interventions_see_levels_and_may_leave_whole_numbers(mixed_model):
    seen = mixed_model.sample(50)
    do = {"site": lambda old: np.where(old == "west", "north", old), "visits": lambda old: old / 2}
    done = mixed_model.sample(50, do=do)
    assert done.site.equals(seen.site.replace("west", "north"))
    assert done.visits.equals(seen.visits / 2)


def test_an_intervention_outside_the_data_is_flagged(mixed_model):
    with pytest.warns(causym.ExtrapolationWarning, match="'age' is set to 90.*20 to 69"):
        mixed_model.sample(5, do={"age": 90})


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ({"Age": 1}, "did you mean 'age'"),
        ({"age": "old"}, "takes numbers"),
        ({"age": np.inf}, "infinity"),
        ({"age": np.nan}, "missing"),
        ({"age": [1, 2]}, "one value or 5"),
        ({"site": "nort"}, "did you mean 'north'"),
        ([("age", 1)], "must map"),
    ],
)
def test_a_bad_intervention_is_refused(mixed_model, do, message):
    with pytest.raises(causym.InputError, match=message):
        mixed_model.sample(5, do=do)


def test_the_interval_of_a_slope_is_that_of_least_squares():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    table = pd.DataFrame({"x": x, "y": 2 * x + noise})
    found = causym.fit(table, [("x", "y")]).effects(table, {"x": 1}, {"x": 0}).loc["y"]
    line = stats.linregress(table.x, table.y)
    assert found.to_numpy() == pytest.approx(line.slope + np.array([0, -1.96, 1.96]) * line.stderr, abs=0.03)


def test_effects_cover_every_level_and_spare_other_causes(mixed, mixed_model):
    found = mixed_model.effects(mixed[0], {"treated": True}, {"treated": False}, resamples=20)
    assert found.effect["level"] == pytest.approx(3, abs=0.15)
    assert found.low["grade = high"] > 0 > found.high["grade = low"]
    assert not found.loc[["age", "site = west"]].to_numpy().any()


def test_exports_agree_with_the_model(mixed_model):
    point = {"age": 30, "treated": 1, "site = north": 0, "site = south": 1, "site = west": 0}
    value = mixed_model.to_sympy()["level"].subs({sympy.Symbol(name): x for name, x in point.items()})
    assert float(value) == pytest.approx(17, abs=0.2)
    assert r"\left[\mathrm{site\ {=}\ south}\right]" in mixed_model.to_latex()
    assert set(mixed_model.to_networkx().edges) == mixed_model.graph.arrows
    assert mixed_model.to_latex().count("&=") == len(mixed_model.columns) + 1  # grade has two log-odds


def test_a_stray_value_cannot_run_away_unless_an_intervention_asks_for_it():
    names = ["x", "y", "z"]
    model = causym.SCM(
        names,
        {"y": parse("exp(3*x)"), "z": parse("y^2")},
        {"x": Normal()},
        types={name: Column(name, observed=(-4.0, 4.0)) for name in names},
    )
    assert model.sample(1000)[["y", "z"]].max().tolist() == [12, 12]
    with pytest.warns(causym.ExtrapolationWarning):
        assert model.sample(1, do={"x": 5.0})["z"][0] == pytest.approx(np.exp(30))
