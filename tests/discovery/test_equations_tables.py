"""Discovery by equations on columns of every type, and on awkward tables."""

import numpy as np
import pandas as pd
import pytest

from causym.core.errors import InputError
from causym.discovery.equations import arrow_stability, equation_search, equations
from causym.graph import Graph

ROWS = 600
ARROW = {("x", "y")}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    x = rng.normal(size=ROWS)
    return pd.DataFrame({"x": x, "y": np.abs(x) + rng.normal(size=ROWS) / 3})


@pytest.mark.parametrize("dtype", ["str", "category", "object"])
def test_categories_as_roots_parents_and_children(rng, dtype):
    site, treated, age = rng.integers(4, size=ROWS), rng.random(ROWS) < 0.4, rng.normal(size=ROWS)
    level = np.array([0, 2, -1, 1])[site] + 2 * treated + rng.normal(size=ROWS)
    outcome = (np.array([level - 1, 2 * age, 0 * age]) + rng.gumbel(size=(3, ROWS))).argmax(axis=0)
    table = pd.DataFrame({"treated": treated, "age": age, "level": level})
    table["site"] = pd.Series(np.array(list("nesw"))[site], dtype=dtype)
    table["outcome"] = pd.Series(np.array(["home", "ward", "other"])[outcome], dtype=dtype)
    expected = {("site", "level"), ("treated", "level"), ("level", "outcome"), ("age", "outcome")}
    assert equations(table).arrows == expected


def test_ties_alone_make_no_edge(rng):
    columns = {f"die {sides}": rng.integers(sides, size=ROWS) for sides in (2, 3, 6, 30)}
    columns["mostly zero"] = rng.exponential(size=ROWS) * (rng.random(ROWS) < 0.2)
    columns["one apart"] = np.arange(ROWS) == 7
    columns["row"] = np.arange(ROWS)
    assert not equations(pd.DataFrame(columns)).skeleton


def test_an_exact_sum_of_integers(rng):
    a, b = rng.integers(10, size=(2, ROWS))
    assert equations(pd.DataFrame({"a": a, "b": b, "c": a + b})).arrows == {("a", "c"), ("b", "c")}


def test_incomplete_rows_are_left_out(table, rng):
    gappy = table.mask(rng.random(table.shape) < 0.2).astype("Float64")
    assert equations(gappy) == equations(gappy.dropna()) == Graph("xy", ARROW)


@pytest.mark.parametrize("constant", [0, 1.5, "same", True])
def test_a_constant_has_only_required_arrows(table, constant):
    table = table.assign(k=constant)
    assert equations(table) == Graph("xyk", ARROW)
    assert equations(table, required=[("k", "y")]).arrows == ARROW | {("k", "y")}


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: 32 + 1.8 * x])
def test_a_copy_is_joined_without_a_direction(table, copy):
    table = table.assign(copy=copy(table.x))
    found = equations(table)
    assert found.undirected == {("x", "copy")}
    assert found.arrows in (ARROW, {("copy", "y")})
    assert equations(table.iloc[:, ::-1]).arrows == found.arrows


def test_dates_and_durations_are_numbers(table):
    days = pd.to_timedelta(100 * table.x, unit="D")
    for column in (days, pd.Timestamp("2020-01-01", tz="UTC") + days):
        assert equations(table.assign(x=column)).arrows == ARROW


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e12, 1e300])
def test_extreme_scales(table, scale):
    assert equations(table * [scale, 1 / scale]).arrows == ARROW


def test_one_column(table):
    assert equations(table[["x"]]) == Graph("x")
    assert arrow_stability(table[["x"]], 2).empty
    with pytest.raises(InputError, match="'x' lacks"):
        equations(table[["x"]] * np.nan)


def test_fewer_rows_than_columns(rng):
    assert len(equation_search(pd.DataFrame(rng.normal(size=(20, 30)))).dag.arrows) <= 4


def test_a_level_too_rare_for_every_subset(rng):
    x = rng.normal(size=3000)
    table = pd.DataFrame({"x": x, "y": x**2 + rng.normal(size=3000)})
    for row in range(4):
        table[f"rare {row}"] = np.where(np.arange(3000) == row, "yes", "no")
    assert equations(table).arrows == ARROW


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(np.nan, id="wholly missing"),
        pytest.param([np.inf, *range(ROWS - 1)], id="infinity"),
        pytest.param([f"level {row % 500}" for row in range(ROWS)], id="500 levels"),
        pytest.param([f"patient {row}" for row in range(ROWS)], id="identifier"),
        pytest.param([[row] for row in range(ROWS)], id="lists"),
        pytest.param(np.arange(ROWS) * 1j, id="complex"),
    ],
)
def test_an_unusable_column_is_named(table, column):
    with pytest.raises(InputError, match="'odd'"):
        equations(table.assign(odd=column))


def test_too_few_rows(table):
    with pytest.raises(InputError, match="at least 10 complete rows"):
        equations(table.head(9))


@pytest.mark.parametrize("option", [{"seed": -1}, {"threads": 0}, {"resamples": 0}])
def test_bad_counts(table, option):
    with pytest.raises(InputError, match=next(iter(option))):
        arrow_stability(table, **option)
