"""MIIC-SDG's sampling rules, each on a given DAG, and its options."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from causym.graph import Graph
from causym.synthesis import miic_sdg as module
from causym.synthesis.columns import read_columns
from causym.synthesis.forest import Forest
from causym.synthesis.greedy_dag import greedy_dag
from causym.synthesis.miic_sdg import miic_sdg, warm_up
from causym.synthesis.sdg_sampling import Sampler

X, Y, Z, NOISE = np.random.default_rng(0).normal(size=(4, 600))


def sample(rows=3000, **columns):
    """A sample in which the column `child` has all the others as parents."""
    table = pd.DataFrame(columns)
    dag = Graph(table.columns, [(name, "child") for name in table.columns if name != "child"])
    rng = np.random.default_rng(0)
    sampler = Sampler(rows, 0.1, True, Forest(40, "out_of_bag", 1, rng), rng)
    return pd.DataFrame(dict(zip(table.columns, sampler.sample(read_columns(table), dag), strict=True)))


@pytest.mark.parametrize(
    ("standardise", "expected"), [(True, 0.1 * np.std(np.arange(9) * 1000)), (False, 0.1)]
)
def test_a_root_is_a_donor_plus_unclipped_noise(standardise, expected):
    values = np.arange(9) * 1000.0
    drawn = miic_sdg(pd.DataFrame({"x": values}), 20_000, standardise=standardise)["x"]
    beyond = drawn[drawn > values.max()] - values.max()
    assert np.sqrt(np.mean(beyond**2)) == pytest.approx(expected, rel=0.1)


def test_eight_values_are_discrete():
    values = np.arange(80) % 8 / 3
    assert set(miic_sdg(pd.DataFrame({"x": values}), 500)["x"]) == set(values)


def test_one_continuous_parent_keeps_the_childs_scatter():
    drawn = sample(x=X, child=X + 0.5 * NOISE)
    assert np.std(drawn["child"] - drawn["x"]) == pytest.approx(0.58, abs=0.08)


def test_two_continuous_parents_give_the_mean_alone():
    drawn = sample(x=X, y=Y, child=X + Y + NOISE)
    assert np.std(drawn["child"] - drawn["x"] - drawn["y"]) < 0.6


def test_a_stratum_with_one_value_gets_no_noise_and_children_are_clipped():
    child = np.where(X > 0, 0.25, Y)
    drawn = sample(flag=X > 0, child=child)
    assert set(drawn["child"][drawn["flag"]]) == {0.25}
    assert drawn["child"][~drawn["flag"]].isin(child).mean() < 0.02
    assert (drawn["child"].min(), drawn["child"].max()) == (child.min(), child.max())


def test_a_whole_child_is_rounded():
    child = sample(x=X, child=np.round(10 * X))["child"]
    assert child.equals(child.round())


def test_an_empty_stratum_goes_to_a_forest():
    a, b = np.repeat([[0, 0, 1], [0, 1, 0]], 200, axis=1)
    drawn = sample(a=a, b=b, child=10 * a + 3 * b + 0.1 * NOISE).query("a == 1 and b == 1")
    assert drawn["child"].nunique() == 1
    assert drawn["child"].iloc[0] == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize(("size", "expected"), [(5, {"b"}), (6, {"b", "c"})])
def test_frequencies_need_more_than_five_rows(size, expected):
    drawn = sample(group=["big"] * 30 + ["small"] * size, child=["a"] * 30 + ["b"] * (size - 1) + ["c"])
    assert set(drawn["child"][drawn["group"] == "small"]) == expected


def test_a_discrete_child_of_three_continuous_parents_is_a_vote():
    drawn = sample(x=X, y=Y, z=Z, child=X + Y + Z > 0)
    assert np.mean(drawn["child"] == (drawn["x"] + drawn["y"] + drawn["z"] > 0)) > 0.9


def test_continuous_gaps_are_imputed_from_other_columns_and_discrete_gaps_are_a_level():
    drawn = sample(x=X, label=np.where(Y > 0, "seen", None), child=np.where(Z > 0, np.nan, X + 0.1 * NOISE))
    assert drawn["child"].notna().all()
    assert drawn["child"].corr(drawn["x"]) > 0.93
    assert drawn["label"].isna().mean() == pytest.approx(np.mean(Y <= 0), abs=0.04)


def test_duplicates_are_dropped_only_on_request():
    table = pd.DataFrame({"a": X > 0, "b": Y > 0})
    assert len(miic_sdg(table, 100)) == 100
    assert len(miic_sdg(table, 100, drop_duplicates=True)) == 4


def test_too_many_cycles_fall_back_to_dor_tarsi_with_a_warning(monkeypatch):
    warm_up()
    table = pd.DataFrame({"x": X, "y": X + NOISE})
    monkeypatch.setattr(module, "greedy_dag", partial(greedy_dag, max_steps=0))
    with pytest.warns(UserWarning, match="dor_tarsi.*too many cycles"):
        drawn = miic_sdg(table, 50)
    assert drawn.equals(miic_sdg(table, 50, dag="dor_tarsi"))
