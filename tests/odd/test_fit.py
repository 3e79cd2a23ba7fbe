import numpy as np
import pandas as pd
import pytest
import sympy

import causym

CHAIN = [("x", "y"), ("y", "z")]
SET_ASIDE = {
    "all missing": "no values",
    "500 levels": "500 categories",
    "text id": "identifier",
    "row number": "identifier",
    "date": "dates",
}
EXACT = {
    "collinear": lambda rows: 3 * rows.x - 2,
    "nearly collinear": lambda rows: 3 * rows.x - 2,
    "sum of two": lambda rows: rows.x + rows.z,
    "duplicate": lambda rows: rows.x,
    "constant": lambda rows: 0.1,
}


def assert_alike(rows, table):
    assert rows.dtypes.equals(table.dtypes)
    drawn, seen = (pd.get_dummies(each).astype(float) for each in (rows, table))
    varying = seen.columns[seen.nunique() > 1]
    drawn, seen = ((each[varying] - seen[varying].mean()) / seen[varying].std() for each in (drawn, seen))
    assert drawn.mean().to_numpy() == pytest.approx(0, abs=0.1)
    assert drawn.std().to_numpy() == pytest.approx(1, abs=0.1)
    chain = [name for name in "xyz" if name in table]
    assert drawn[chain].corr().to_numpy() == pytest.approx(seen[chain].corr().to_numpy(), abs=0.02)


def test_a_model_of_the_table_alone_gives_rows_like_it(oddity, odd_table, caplog):
    table = odd_table(oddity)
    refusals = {"infinite": "'odd' holds an infinity", "fewer rows than columns": "10 complete rows.* has 5"}
    if oddity in refusals:
        with pytest.raises(causym.InputError, match=refusals[oddity]):
            causym.fit(table)
        return
    model = causym.fit(table)
    rows = model.sample(4000)
    if oddity in SET_ASIDE:
        assert SET_ASIDE[oddity] in model.set_aside["odd"]
        assert "'odd' is set aside" in caplog.text
        table = table.drop(columns="odd")
    assert_alike(rows, table)
    if oddity in EXACT:
        assert np.allclose(rows.odd, EXACT[oddity](rows), rtol=0, atol=1e-7)
    is_copy = oddity in ("collinear", "nearly collinear", "duplicate")
    assert ("'odd' is a linear function of 'x'" in caplog.text) == is_copy


@pytest.mark.parametrize(
    "oddity",
    [
        "collinear",
        "nearly collinear",
        "duplicate",
        "constant",
        "true or false",
        "text",
        "text id",
        "row number",
    ],
)
def test_an_odd_parent_leaves_the_true_effect(oddity, odd_table):
    model = causym.fit(odd_table(oddity), [("x", "y"), ("odd", "y")])
    low, high = (model.sample(100, do={"x": x}).y.mean() for x in (1.5, 2.5))
    assert high - low == pytest.approx(2, abs=0.1)
    assert "odd" in model.columns


@pytest.mark.parametrize(
    ("oddity", "cause"), [("all missing", "no values"), ("date", "dates"), ("infinite", "an infinity")]
)
def test_an_unusable_parent_is_refused_by_name(oddity, cause, odd_table):
    with pytest.raises(causym.InputError, match=f"'odd' .*{cause}"):
        causym.fit(odd_table(oddity), [("odd", "y")])


def test_effects_hold_across_21_orders_of_magnitude(odd_table):
    model = causym.fit(odd_table("scales"), CHAIN)
    low, high = (model.sample(100, do={"x": x}).mean() for x in (1.5e-9, 2.5e-9))
    assert (high - low)[["y", "z"]].tolist() == pytest.approx([2e12, -3], rel=0.05)


def test_no_formula_is_threaded_through_five_points(odd_table):
    table = odd_table("fewer rows than columns").assign(twice=lambda table: 2 * table.x)
    model = causym.fit(table, [*CHAIN, ("x", "twice"), *((f"odd{index}", "odd6") for index in range(6))])
    assert model.noise.keys() == set(table) - {"twice"}
    assert model.equations["y"].evaluate({"x": [1, 2, 3]}) == pytest.approx([3, 5, 7], abs=0.6)


def test_a_category_of_500_levels_can_be_kept(odd_table):
    table = odd_table("500 levels")
    model = causym.fit(table, [], keep=["odd"])
    assert set(model.sample(10_000).odd) == set(table.odd)
    assert model.describe("odd").endswith("and 470 more")


@pytest.mark.parametrize(
    ("first", "is_date"), [(20200101, True), (45296, True), (30000, False), (20200125, False)]
)
def test_dates_written_as_numbers_are_set_aside(first, is_date, clean):
    model = causym.fit(clean().assign(visit=first + np.arange(200) % 28), [])
    assert ("dates" in model.set_aside.get("visit", "")) == is_date


@pytest.mark.parametrize(
    ("other", "alike"),
    [("PARIS", True), ("Paris.", True), (" Paris", True), ("Ｐaris", True), ("Paris-", False)],
)
def test_levels_that_look_alike_are_pointed_out(other, alike, caplog):
    model = causym.fit(pd.DataFrame({"site": ["Paris", other, "Oslo"] * 5}))
    assert len(model.types["site"].levels) == 3
    assert ("'site' has both" in caplog.text and repr(other) in caplog.text) == alike


def test_odd_names_survive_the_exports(odd_names, tmp_path):
    parents = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12)), columns=odd_names)
    weights = np.arange(2, 14)
    table = parents.assign(total=parents @ weights)
    causym.fit(table, [(name, "total") for name in odd_names]).save(tmp_path / "model.json")
    model = causym.load(tmp_path / "model.json")

    expression = model.to_sympy()["total"]
    assert all(isinstance(symbol, sympy.Symbol) for symbol in expression.free_symbols)
    slopes = {symbol.name: float(expression.diff(symbol)) for symbol in expression.free_symbols}
    assert slopes == pytest.approx(dict(zip(odd_names, weights, strict=True)))
    assert model.sample(1, do=dict.fromkeys(odd_names, 1)).total[0] == pytest.approx(weights.sum())

    printed = causym.fit(table, [], laws={"total": model.describe("total").removeprefix("total = ")})
    assert printed.equations == model.equations

    lines = model.to_latex().splitlines()[1:-1]
    assert len({line.partition(" &= ")[0] for line in lines}) == 13
    assert "$" not in "".join(lines).replace(r"\$", "")
