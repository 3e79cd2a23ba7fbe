"""MIIC as users call it: known graphs, options, and awkward tables."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causym import InputError
from causym.discovery.miic import cut_points, miic, miic_details
from causym.graph import Graph

ARROWS = {("a", "c"), ("b", "c"), ("c", "d")}


def collider(rows=1000, seed=0):
    """a -> c <- b, and c -> d."""
    a, b, noise_c, noise_d = np.random.default_rng(seed).normal(size=(4, rows))
    c = a + b + 0.5 * noise_c
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": np.abs(c) + 0.5 * noise_d})


def tangle(seed, rows=150, columns=7):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.random((columns, columns)) < 0.4, 1)
    values = rng.normal(size=(rows, columns)) @ np.linalg.inv(np.eye(columns) - weights)
    return pd.DataFrame(values.round(2)).add_prefix("V")


def test_finds_a_collider_and_its_evidence():
    result = miic_details(collider())
    assert result.graph == Graph("abcd", ARROWS)
    assert set(result.graph.certainty) == ARROWS
    assert all(certainty > 0 for certainty in result.graph.certainty.values())
    assert ("a", "b") not in result.pairs
    assert (result.pairs["a", "d"].connected, result.pairs["a", "d"].contributors) == (False, ("c",))
    assert result.pairs["a", "c"].head_probabilities == pytest.approx((0, 1))
    negative = [set(triple) for triple, evidence in result.triples.items() if evidence < 0]
    assert negative == [{"a", "b", "c"}]


def test_without_propagation_only_the_collider_is_directed():
    assert miic(collider(), propagation=False) == Graph("abcd", ARROWS - {("c", "d")}, [("c", "d")])


def test_a_strict_ratio_drops_uncertain_arrowheads():
    table = collider(200)
    certainty = min(miic(table).certainty.values())
    strict = miic(table, orientation_ratio=np.exp(-certainty) / 2)
    assert strict.skeleton == miic(table).skeleton
    assert strict.arrows < miic(table).arrows


@pytest.mark.parametrize("latent", ["orientation", "yes"])
def test_a_hidden_cause_gives_a_bidirected_edge(latent):
    a, b, hidden, noise_x, noise_y = np.random.default_rng(0).normal(size=(5, 2000))
    table = pd.DataFrame({"a": a, "b": b, "x": a + hidden + noise_x / 2, "y": b + hidden + noise_y / 2})
    assert miic(table, latent=latent) == Graph("abxy", [("a", "x"), ("b", "y")], bidirected=[("x", "y")])
    assert not miic(table).bidirected


def test_the_pass_limit_returns_the_last_graph():
    table = next(table for table in map(tangle, range(100)) if miic_details(table).passes > 2)
    cut_short = miic_details(table, max_passes=1)
    assert (cut_short.passes, cut_short.cycle_length) == (2, None)


@given(st.integers(0, 10**6))
def test_increasing_transforms_and_row_order_change_nothing(seed):
    table = tangle(seed)
    changed = np.arcsinh(table.sample(frac=1, random_state=seed)) * 1e9
    assert miic_details(changed) == miic_details(table)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.05]))
def test_threads_change_nothing(seed, missing):
    table = tangle(seed)
    table = table.mask(np.random.default_rng(seed).random(table.shape) < missing)
    assert miic_details(table, threads=3) == miic_details(table)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 15), st.sampled_from([0, 0.3, 0.9, 1]))
def test_any_small_table_gives_a_graph_over_its_columns(seed, rows, columns, missing):
    table = tangle(seed, rows, columns).round()
    table = table.mask(np.random.default_rng(seed).random(table.shape) < missing)
    graph = miic(table)
    assert graph.nodes == tuple(table.columns)
    assert all(table[node].nunique() > 1 for edge in graph.skeleton for node in edge)


@pytest.mark.parametrize(
    "convert",
    [
        lambda b: b > 0,
        lambda b: (b > 0).astype("boolean").mask(b.index % 20 == 0),
        lambda b: pd.Series(np.where(b > 0, "high", "low")).mask(b.index % 20 == 0),
        lambda b: pd.cut(b, [-9, -0.5, 0.5, 9, 99]),
        lambda b: (b > 0).map({True: "high", False: 0}),
    ],
)
def test_discrete_types(convert):
    table = collider(3000)
    table["b"] = convert(table["b"])
    result = miic_details(table)
    assert (result.graph.arrows, result.discrete) == (ARROWS, ("b",))


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: pd.to_datetime(a, unit="D"),
        lambda a: pd.to_datetime(a, unit="D", utc=True),
        lambda a: pd.to_datetime(a, unit="D").dt.date,
        lambda a: pd.to_timedelta(a, unit="s"),
        lambda a: a.astype("Int64"),
        lambda a: a.astype(object),
        lambda a: a.map(Decimal),
        lambda a: a + 2**62,
        lambda a: a.astype(object) * 10**30,
        lambda a: pd.to_datetime(a, unit="D").dt.to_period("D"),
    ],
)
def test_ordered_types_act_as_numbers(convert):
    table = (collider() * 100).astype(int)
    assert miic_details(table.assign(a=convert(table["a"]))) == miic_details(table)


def test_missing_values():
    table = collider(2000)
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.1)
    result = miic_details(table)
    assert result.graph.arrows == ARROWS
    assert result.pairs["a", "d"].rows == len(table[["a", "c", "d"]].dropna())


def test_columns_that_say_nothing_get_no_edge():
    table = collider().assign(constant=1.5, word="same", empty=np.nan, nothing=None, row=range(1000))
    assert miic(table) == Graph(table.columns, ARROWS)


def test_a_duplicate_is_joined_to_its_original():
    assert frozenset({"d", "twin"}) in miic(collider().assign(twin=lambda table: table["d"])).skeleton


def test_a_category_with_500_levels():
    rng = np.random.default_rng(0)
    site = rng.integers(500, size=10_000)
    effect = rng.normal(size=500)[site] + 0.3 * rng.normal(size=len(site))
    table = pd.DataFrame({"site": site.astype(str), "effect": effect, "other": rng.normal(size=len(site))})
    assert miic(table) == Graph(table.columns, undirected=[("site", "effect")])


def test_declared_types():
    table = pd.DataFrame({"two": np.arange(60) % 2, "four": np.arange(60) % 4, "six": np.arange(60) % 6})
    assert miic_details(table).discrete == ("two", "four")
    assert miic_details(table, discrete=["six"], continuous=["two", "four"]).discrete == ("two", "six")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([np.inf, *range(49)], "infinity"),
        ([f"patient {number}" for number in range(50)], "identifier"),
        ([[number] for number in range(50)], "categories"),
        (np.arange(50) * 1j, "complex"),
    ],
)
def test_unusable_columns_are_named(column, cause):
    with pytest.raises(InputError, match=cause) as error:
        miic(collider(50).assign(odd=column))
    assert "'odd'" in str(error.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"consistent": "skelton"}, "did you mean 'skeleton'"),
        ({"latent": False}, "quote"),
        ({"propagation": "no"}, "propagation"),
        ({"orientation_ratio": 0}, "orientation_ratio"),
        ({"orientation_ratio": "1"}, "orientation_ratio"),
        ({"max_passes": 0}, "max_passes"),
        ({"threads": 1.5}, "threads"),
        ({"discrete": ["wrd"]}, "did you mean 'word'"),
        ({"continuous": ["word"]}, "'word' is declared continuous"),
        ({"discrete": ["a"], "continuous": ["a"]}, "both"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        miic(collider(50).assign(word="text"), **options)


def test_cut_points_find_a_step():
    x = np.arange(1000.0)
    table = pd.DataFrame({"x": x, "step": x >= 400, "noise": np.random.default_rng(0).normal(size=1000)})
    assert {name: list(cuts) for name, cuts in cut_points(table, "step", "x").items()} == {"x": [399.5]}
    assert [len(cuts) for cuts in cut_points(table, "x", "noise").values()] == [0, 0]


def test_cut_points_of_a_narrow_type():
    x = np.repeat(np.array([-122, -121, -120, 120, 121, 122], np.int8), 20)
    assert list(cut_points(pd.DataFrame({"x": x, "sign": x > 0}), "x", "sign")["x"]) == [0]


def test_cut_points_of_dates_with_gaps():
    days = pd.Series(pd.date_range("2020-01-01", periods=100))
    table = pd.DataFrame({"day": days.mask(days.index >= 50), "late": days.index >= 20})
    assert list(cut_points(table, "day", "late", max_bins=50)["day"]) == [pd.Timestamp("2020-01-20 12:00")]


def test_the_photovoltaic_table(shared):
    table = pd.read_csv(shared / "data" / "pv_faults" / "train.csv", sep=";").drop(columns="class")
    graph = miic(table.sample(500, random_state=0))
    assert len(graph.nodes) == 30
    assert frozenset({"I5", "I6"}) in graph.skeleton
