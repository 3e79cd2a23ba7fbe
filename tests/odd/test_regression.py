"""Every regressor that needs no optional back end, and `causym dasr`, on every odd table."""

import re

import numpy as np
import pytest

import causym
from causym.cli import main
from causym.core.engines import Engine
from causym.core.registry import METHODS
from causym.encrypted import DASRHERegressor
from causym.regression.fitted import fit_with

NATIVE = [name for name, entry in METHODS["regressor"].items() if not entry.install and name != "dasr_he"]
OPTIONS = {"distilsr": {"head": 2}, "dsr": {"samples": 1000}, "nggp": {"samples": 2000}}
UNUSABLE = {
    "all missing": "lacks",
    "infinite": "holds an infinity",
    "text": "holds str",
    "500 levels": "holds str",
    "text id": "holds str",
    "date": "holds datetime",
}
NOISE = 0.25  # its median size

every_method = pytest.mark.parametrize("method", NATIVE)


def fitted(method, inputs, target):
    return fit_with(Engine("regressor", method, OPTIONS.get(method)), inputs, target, 0, {}).equation


def error(equation, inputs, target):
    """The median, since a method that selects by training error may put a pole between two rows."""
    return np.median(np.abs(equation.evaluate(inputs) - target))


@every_method
def test_an_unusable_column_is_named(method, odd_table):
    for name, cause in UNUSABLE.items():
        table = odd_table(name)
        for inputs, target in ((table[["x", "odd"]], table.y), (table[["x"]], table.odd)):
            with pytest.raises(causym.InputError, match=f"'odd' {cause}"):
                fitted(method, inputs, target)


@every_method
@pytest.mark.parametrize("name", ["collinear", "nearly collinear", "duplicate", "constant", "true or false"])
def test_a_needless_column_does_no_harm_on_new_rows(method, name, odd_table):
    table = odd_table(name, 400)
    train, test = table[:200], table[200:]
    assert error(fitted(method, train[["x", "odd"]], train.y), test, test.y) < 1.2 * NOISE


@every_method
def test_a_tiny_column_counts_beside_a_huge_one(method, odd_table, clean):
    table = odd_table("scales").assign(odd=1e12 * clean(seed=1).x)
    assert error(fitted(method, table[["x", "odd"]], table.y), table, table.y) < 1.2e12 * NOISE


@every_method
def test_fewer_rows_than_columns(method, odd_table):
    inputs = odd_table("fewer rows than columns")
    target = inputs.pop("y")
    assert error(fitted(method, inputs, target), inputs, target) <= target.std()


@every_method
def test_names_are_only_labels(method, clean):
    table = clean(60)
    plain = fitted(method, table[["x", "z"]], table.y).evaluate(table)
    inputs = table[["x", "z"]].set_axis(["a-b", "lambda"], axis="columns")
    assert fitted(method, inputs, table.y.rename("<b>")).evaluate(inputs) == pytest.approx(plain, abs=NOISE)


@pytest.mark.parametrize("name", ["nearly collinear", "constant"])
def test_dasrs_own_base_leaves_out_what_adds_nothing(name, odd_table):
    table = odd_table(name)
    model = causym.DASRRegressor().fit(table[["x", "odd"]], table.y)
    assert model.formula_.variables == ("x",)


@pytest.mark.parametrize("name", list(UNUSABLE))
def test_the_encrypted_search_names_an_unusable_column(name, odd_table):
    table = odd_table(name)
    model = DASRHERegressor("x + 1", limits=dict.fromkeys(["x", "y", "odd"], (0, 10)))
    with pytest.raises(causym.InputError, match=f"'odd' {UNUSABLE[name]}"):
        model.fit(table[["x", "odd"]], table.y)


def test_the_command_uses_no_column_by_accident(oddity, odd_table, tmp_path, capsys):
    table = odd_table(oddity).drop(columns="z", errors="ignore")
    table.to_csv(path := tmp_path / "table.csv", index=False)
    command = ["dasr", str(path), "--target", "y" if "y" in table else "odd", "--edits", "1"]
    if cause := {"infinite": "'odd' holds an infinity", "one column": "column.* target"}.get(oddity):
        with pytest.raises(SystemExit, match=f"^causym: .*{cause}.*$"):
            main(command)
        return
    main(command)
    printed = capsys.readouterr()
    assert re.search("^y = ", printed.out, re.MULTILINE)
    assert ("'odd' is set aside" in printed.err) == (oddity in (*UNUSABLE, "row number"))


def test_the_command_takes_odd_names_and_reading_options(odd_names, clean, tmp_path, capsys):
    for name in odd_names:
        table = clean().assign(y=lambda table: 2 * table.x + 1).rename(columns={"x": name})
        table.to_csv(path := tmp_path / "table.csv", index=False, encoding="cp1252")
        main(["dasr", str(path), "--encoding", "cp1252", "--target", "y", "--base", f"`{name}`/4 + 4"])
        assert re.search(rf"^y = 2\*`?{re.escape(name)}`? \+ 1$", capsys.readouterr().out, re.MULTILINE)
