"""What the adapter asks of each version of PySR, shown on a stand-in for it."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from causym.core.registry import PACKAGE
from causym.formula import parse

ADAPTER = str(PACKAGE / "regression" / "pysr_adapter.py")
# From the signatures of `PySRRegressor` in 0.16.8, 1.5.9 and 2.7.2.
IN_EVERY_VERSION = {
    *("binary_operators", "unary_operators", "complexity_of_operators", "nested_constraints"),
    *("extra_sympy_mappings", "early_stop_condition", "maxsize", "niterations", "populations"),
    *("population_size", "random_state", "deterministic", "batching", "update", "verbosity", "progress"),
}
OLD = {"loss", "ncyclesperiteration", "procs", "multithreading", "temp_equation_file", "tempdir"}
CURRENT = {"elementwise_loss", "ncycles_per_iteration", "parallelism", "output_directory"}

X = pd.DataFrame({"S": [1.0, 2.0, 3.0], "a-b": [0.5, -1.0, 2.0]})
Y = pd.Series([1.0, 0.0, 2.0], name="y")


class StandIn:
    def __init__(self, **keywords):
        self.keywords = keywords
        self.folder = Path(keywords.get("tempdir") or keywords["output_directory"])

    def fit(self, inputs, target):
        (self.folder / "hall_of_fame.csv").touch()

    def get_best(self):
        return {"equation": "(x1 * 0.12345678901234567)"}


@pytest.fixture
def adapter_for(monkeypatch):
    def load(version="2.7.2"):
        monkeypatch.setenv("JULIA_PKG_OFFLINE", "true")
        monkeypatch.setitem(sys.modules, "pysr", SimpleNamespace(__version__=version, PySRRegressor=StandIn))
        return SimpleNamespace(**runpy.run_path(ADAPTER))

    return load


def keywords(search):
    return search.fit(X, Y).model_.keywords


@pytest.mark.parametrize(("version", "own"), [("0.16.8", OLD), ("1.5.9", CURRENT), ("2.7.2", CURRENT)])
def test_each_version_gets_its_own_keywords_and_leaves_no_files(adapter_for, version, own):
    search = adapter_for(version).PySR(ncycles_per_iteration=5).fit(X, Y)
    assert set(search.model_.keywords) == IN_EVERY_VERSION | own
    assert not search.model_.folder.exists()
    assert parse(search.formula_) == parse("`a-b` * 0.12345678901234567")


@pytest.mark.parametrize(
    ("version", "threads", "expected"),
    [
        ("0.16.8", 1, {"procs": 0, "multithreading": False, "deterministic": True}),
        ("0.16.8", 4, {"procs": 4, "multithreading": True, "deterministic": False}),
        ("2.7.2", 1, {"parallelism": "serial", "deterministic": True}),
        ("2.7.2", 4, {"parallelism": "multithreading", "deterministic": False}),
    ],
)
def test_one_thread_is_deterministic(adapter_for, version, threads, expected):
    assert keywords(adapter_for(version).PySR(threads=threads)).items() >= expected.items()


def test_table_s3_is_literal(adapter_for):
    given = keywords(adapter_for().table_s3())
    sizes = ("random_state", "niterations", "populations", "population_size", "maxsize")
    assert [given[key] for key in sizes] == [42, 200, 15, 100, 10]
    assert given["early_stop_condition"] == "stop_if(loss, complexity) = loss < 1e-10 && complexity < 10"
    assert len(given["complexity_of_operators"]) == 21
    assert sum(given["complexity_of_operators"].values()) == 39.5
    assert given["nested_constraints"]["cosh"] == {"sinh": 1, "cosh": 1, "tanh": 1}


def test_costs_and_nesting_follow_the_chosen_operators(adapter_for):
    given = keywords(adapter_for().PySR(binary_operators=["+"], unary_operators=["tanh", "sqrt"]))
    assert given["complexity_of_operators"] == {"+": 1, "tanh": 2.5}
    assert given["nested_constraints"] == {"tanh": {"tanh": 1}}


def test_a_julia_function_is_defined_again_only_when_it_changes(adapter_for):
    adapter = adapter_for()
    first, second, third = (keywords(adapter.PySR(maxsize=size)) for size in (15, 15, 12))
    assert first["binary_operators"][-1].startswith("SafePow(x, y) =")
    assert second["binary_operators"][-1] == third["binary_operators"][-1] == "SafePow"
    assert second["early_stop_condition"] == "stop_if"
    assert third["early_stop_condition"].endswith("complexity < 12")


@pytest.mark.parametrize("name", ["lambda", "pi", "x0", "range 1", "größe", "a`b", r"\1"])
def test_any_column_name_comes_back(adapter_for, name):
    columns = [f"other {index}" for index in range(10)] + [name]
    formula = parse(adapter_for().formula_text("(exp(x10) * x1)", columns))
    assert formula.variables == (name, "other 1")


def test_a_negative_constant_keeps_its_sign_under_a_power(adapter_for):
    text = adapter_for().formula_text("((-2.0 ^ x0) - -1.5e-3)", ["n"])
    assert parse(text).evaluate({"n": np.array([2.0])}) == pytest.approx([4.0015])


@pytest.mark.parametrize(
    ("inputs", "target", "message"),
    [
        (X.assign(S=["a", "b", "c"]), Y, "column 'S'"),
        (X, Y / 0, "column 'y'"),
        (X, Y[:2], "3 rows, but the target has 2"),
        (X[[]], Y, "one column"),
    ],
)
def test_unusable_data_are_refused(adapter_for, inputs, target, message):
    with pytest.raises(ValueError, match=message):
        adapter_for().PySR().fit(inputs, target)


def test_a_missing_pysr_shows_on_loading(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysr", None)
    with pytest.raises(ModuleNotFoundError, match="pysr"):
        runpy.run_path(ADAPTER)
