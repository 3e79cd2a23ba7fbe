"""What every synthesiser does with every kind of table, and the two marginal references."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import causym
from causym import InputError
from causym.synthesis.cart import cart
from causym.synthesis.marginals import independent, uniform
from causym.synthesis.miic_sdg import miic_sdg

METHODS = {"uniform": uniform, "independent": independent, "cart": cart, "sdg": partial(miic_sdg, trees=16)}
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
both_models = pytest.mark.parametrize("method", [cart, METHODS["sdg"]], ids=["cart", "sdg"])


def dependent(rows, seed=0):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, rows))
    y = np.tanh(2 * x) + 0.1 * noise
    return pd.DataFrame({"x": x, "y": y, "z": z, "w": y + z})


def every_type(rows=120):
    x, y, z, w = (column for _, column in dependent(rows).items())
    count, gaps = (10 * x).round().astype(int), z > 1
    return pd.DataFrame(
        {
            "float": x,
            "copy": x,
            "single": y.astype("float32"),
            "gaps": w.mask(gaps),
            "int8": count.astype("int8"),
            "huge": count + 2**62,
            "unsigned": (count + 100).astype("uint64") + np.uint64(2**63),
            "nullable": count.astype("Int64").mask(gaps),
            "objects": z.astype(object),
            "flag": x > 0,
            "maybe": (y > 0).astype("boolean").mask(gaps),
            "text": pd.Series(np.where(x > 0, "yes", "no")).mask(gaps),
            "mixed": pd.Series([1, "a", None] * (rows // 3)),
            "grade": pd.cut(w, [-9, 0, 1, 9, 10], labels=["low", "middle", "high", "unused"]),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(count, "D").mask(gaps),
            "moment": pd.Timestamp("2020-01-01", tz="Europe/Paris") + pd.to_timedelta(z, "h"),
            "wait": pd.to_timedelta(count, "s"),
            "id": range(rows),
            "constant": 2.5,
            "one or none": pd.Series(1.0, range(rows)).mask(gaps),
            "empty": np.nan,
            "no text": None,
            7: y * 1e-9,
            "λ (m/s), 'a'": w * 1e12,
        }
    ).set_axis([5] * rows)


@every_method
@pytest.mark.parametrize("training_rows", [1, 2, 12, 120])
def test_every_type_keeps_its_name_dtype_and_values(method, training_rows):
    table = every_type().head(training_rows)
    sample = method(table, 150)
    pd.testing.assert_series_equal(sample.dtypes, table.dtypes)
    assert sample.index.equals(pd.RangeIndex(150))
    for name in ("flag", "maybe", "text", "mixed", "grade", "constant", "one or none", "empty", "no text"):
        assert set(sample[name].dropna()) <= set(table[name].dropna()), name
    for name in ("int8", "huge", "unsigned", "nullable", "day", "moment", "wait", "id"):
        assert sample[name].dropna().between(table[name].min(), table[name].max()).all(), name
    assert (sample["day"].dropna().dt.hour == 0).all()
    assert sample["huge"].nunique() >= table["huge"].nunique() / 2
    assert sample.loc[:, table.notna().all()].notna().all(axis=None)
    pd.testing.assert_frame_equal(table, every_type().head(training_rows))


@every_method
@pytest.mark.parametrize("rows", [0, 1])
def test_a_request_for_few_rows(method, rows):
    table = every_type(30)
    sample = method(table, rows)
    assert len(sample) == rows
    assert sample.dtypes.equals(table.dtypes)


@every_method
def test_a_column_alone(method):
    for name, column in every_type(30).items():
        assert method(column.to_frame(), 5).dtypes.to_dict() == {name: column.dtype}


@every_method
def test_the_seed_alone_decides(method):
    table = dependent(100)
    assert method(table, 50, seed=1).equals(method(table, 50, seed=1))
    assert not method(table, 50, seed=1).equals(method(table, 50, seed=2))


@every_method
@pytest.mark.parametrize("scale", [2.0**-30, 2.0**40, 2.0**-600, 2.0**600])
def test_units_do_not_matter(method, scale):
    table = dependent(200)
    # Values this large are whole numbers, which MIIC-SDG rounds; that changes nothing here.
    np.testing.assert_allclose(method(table * scale, 100) / scale, method(table, 100), atol=1e-9)


@every_method
@settings(max_examples=15)
@given(st.lists(st.tuples(st.floats(-1e15, 1e15) | st.none(), st.integers(-9, 9), st.booleans()), min_size=1))
def test_any_small_table_gives_finite_values_of_its_types(method, records):
    table = pd.DataFrame(records * 3).astype({0: float})
    sample = method(table, 20)
    assert sample.dtypes.equals(table.dtypes)
    assert not np.isinf(sample[0]).any()
    assert sample[1].between(table[1].min(), table[1].max()).all()


@every_method
@pytest.mark.parametrize(
    ("table", "request_", "message"),
    [
        (np.zeros((3, 2)), {"rows": 5}, "DataFrame"),
        (pd.DataFrame({"a": []}), {"rows": 5}, "empty"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {"rows": 5}, "two columns are named 'a'"),
        (dependent(9), {"rows": -1}, "rows must"),
        (dependent(9), {"rows": 2.5}, "rows must"),
        (dependent(9), {"rows": 5, "seed": None}, "seed must"),
    ],
)
def test_bad_requests_are_refused(method, table, request_, message):
    with pytest.raises(InputError, match=message):
        method(table, **request_)


@pytest.mark.parametrize("method", [uniform, cart, miic_sdg])
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([1.0, np.inf], "infinity"),
        ([1.0, -1e308], "beyond"),
        ([1j, 2j], "complex"),
        ([[1], [2]], "categories"),
    ],
)
def test_unusable_columns_are_named(method, values, cause):
    with pytest.raises(InputError, match=f"'odd'.*{cause}"):
        method(pd.DataFrame({"fine": [1, 2], "odd": values}), 5)


@both_models
def test_many_categories_need_a_higher_limit(method):
    town = np.arange(5000) % 500
    table = pd.DataFrame({"town": town.astype(str), "coast": town % 2 == 0})
    with pytest.raises(InputError, match="'town' has 500 categories"):
        method(table, 10)
    sample = method(table, 500, max_levels=500)
    assert (sample["coast"] == (sample["town"].astype(int) % 2 == 0)).all()


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        (cart, "min_leaf", 0),
        (cart, "complexity", -1),
        (cart, "max_levels", "many"),
        (miic_sdg, "dag", "gredy"),
        (miic_sdg, "tuning", "none"),
        (miic_sdg, "consistent", "orientation"),
        (miic_sdg, "noise", np.nan),
        (miic_sdg, "standardise", "no"),
        (miic_sdg, "trees", 0),
        (miic_sdg, "threads", 0),
    ],
)
def test_bad_options_are_named(method, option, value):
    with pytest.raises(InputError, match=option):
        method(dependent(20), 5, **{option: value})


@both_models
def test_models_beat_independent_marginals(method):
    train, test = dependent(600), dependent(600, seed=1)
    assert causym.sinkhorn(method(train, 600), test) < causym.sinkhorn(independent(train, 600), test) / 4


@both_models
def test_photovoltaic_table(method, shared):
    table = pd.read_csv(shared / "data" / "pv_faults" / "train.csv", sep=";").sample(500, random_state=0)
    table = table.drop(columns="class")
    assert causym.sinkhorn(method(table, 500), table) < causym.sinkhorn(independent(table, 500), table) / 2


def test_uniform_is_flat_over_ranges_and_levels():
    table = pd.DataFrame({"x": [2, 2.1, 2.2, 6], "n": [1, 1, 1, 4], "s": list("aaab"), "g": [1, 2, 3, None]})
    sample = uniform(table, 4000)
    assert stats.kstest(sample["x"], stats.uniform(2, 4).cdf).pvalue > 0.01
    for name, levels in (("n", {1, 2, 3, 4}), ("s", {"a", "b"})):
        assert set(sample[name]) == levels
        assert stats.chisquare(sample[name].value_counts()).pvalue > 0.001
    assert sample["g"].isna().mean() == pytest.approx(0.25, abs=0.03)


def test_independent_keeps_marginals_and_loses_dependence():
    table = dependent(2000)
    sample = independent(table, 2000)
    np.testing.assert_allclose(sample.corr(), np.eye(4), atol=0.08)
    for name in table:
        assert sample[name].isin(table[name]).all()
        assert stats.ks_2samp(sample[name], table[name]).pvalue > 0.01
