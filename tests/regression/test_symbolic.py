import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression

from causym import InputError
from causym.formula import parse
from causym.formula.complexity import symbols
from causym.regression.symbolic import SymbolicRegressor, table_s3
from causym.regression.symbolic.grammar import Grammar
from causym.scores.formula import same_form

SYMPROD = {
    "X1": parse("2*tanh(2*X0) + Z1/sqrt(10)"),
    "X2": parse("X0*X1/2 + Z2/sqrt(2)"),
    "X3": parse("tanh(1.5*X0) + sqrt(3/10)*Z3"),
}


def symprod(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["X0", "Z3"])
    table = table.assign(Z1=rng.standard_t(3, rows), Z2=rng.laplace(size=rows))
    return table.assign(**{name: formula.evaluate for name, formula in SYMPROD.items()})


def uniform(names, rows=300, low=1, high=4):
    return pd.DataFrame(np.random.default_rng(0).uniform(low, high, (rows, len(names))), columns=list(names))


def noise(rows):
    return np.random.default_rng(1).normal(size=rows)


def found(X, y, **options):
    return SymbolicRegressor(**options).fit(X, y).formula_


@settings(max_examples=8)
@given(st.sampled_from([100, 1000, 10_000]), st.integers(0, 10**6))
def test_symprod_equations_are_recovered_among_surplus_inputs(rows, seed):
    table = symprod(rows, seed)
    for name, truth in SYMPROD.items():
        assert same_form(found(table.drop(columns=name), table[name]), truth, rtol=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "3*a*b/(a + 2*b + 1)",
        "a/sqrt(b^2 + c^2)",
        "1.3*a^0.3*b^-0.8",
        "a*exp(-0.6*b)*sin(2.3*c + 0.4)",
        "2*tanh(0.8*a - 1.3*b + 0.4)",
        "log(a + 1) + log(a^2 + 1)",
        "3*exp(-1.9*a) + 1.2*exp(-0.25*a)",
        "exp(1.4*sin(1.7*a))",
        "floor(2*a) + 0.3*b",
    ],
)
def test_exact_forms_are_recovered(text):
    truth = parse(text)
    table = uniform(truth.variables)
    assert same_form(found(table, truth.evaluate(table)), truth, rtol=1e-8)


@pytest.mark.parametrize(("scale", "unit", "offset"), [(1e-9, 1e12, 0), (1e12, 1e-9, 0), (1, 1, 1e6)])
def test_formulas_are_in_the_units_of_the_data(scale, unit, offset):
    table = symprod(300)
    X = pd.DataFrame({"x": table.X0 * scale + offset, "z": table.Z1 * scale})
    constants = {"s": scale, "u": unit, "o": offset}
    truth = parse("u*(2*tanh(2*(x - o)/s) + z/s/sqrt(10))", constants=constants)
    assert same_form(found(X, table.X1 * unit), truth, rtol=1e-6)


def test_with_noise_constants_are_snapped_and_surplus_inputs_dropped():
    table = symprod(2000)
    model = SymbolicRegressor().fit(table[["X0", "Z2", "Z3"]], 2 * np.tanh(3 * table.X0) + 0.05 * noise(2000))
    assert model.formula_ == parse("2*tanh(3*X0)")
    front = model.front_
    assert front["size"].is_monotonic_increasing
    assert front["loss"].is_monotonic_decreasing
    assert front["formula"][0].size == 1
    assert front["loss"].iloc[-1] == pytest.approx(0.05**2, rel=0.1)


def test_noise_alone_gives_a_constant():
    formula = found(uniform("abc"), 5 + noise(300))
    assert formula.op == "number"
    assert formula.value == pytest.approx(5, abs=0.2)


def test_no_formula_has_a_pole_in_a_gap_of_the_inputs():
    x = np.concatenate([np.linspace(-2, -0.3, 60), np.linspace(0.3, 2, 60)])
    model = SymbolicRegressor(effort=0.2).fit(x[:, None], 1 / x + 0.05 * noise(120))
    for formula in model.front_["formula"]:
        assert np.abs(formula.evaluate({"x0": np.linspace(-2, 2, 400_001)})).max() < 100


def test_a_repeated_outlier_gets_no_spike():
    x = np.append(np.linspace(0, 5, 300), [2.503, 2.503])
    y = np.append(x[:300] + 0.01 * noise(300), [0, 0])
    grid = np.linspace(0, 5, 50_001)
    assert found(x[:, None], y).evaluate({"x0": grid}) == pytest.approx(grid, abs=0.5)


def test_safe_forms_keep_predictions_finite_outside_the_range():
    table = uniform("a")
    assert str(found(table, np.sqrt(table.a))) == "safe_sqrt(a)"
    assert str(found(table, np.sqrt(table.a), operators=["+", "*", "sqrt"])) == "sqrt(a)"
    assert str(found(table, np.log(1 + table.a**2))) == "log(a^2 + 1)"


def test_the_result_does_not_depend_on_the_run_or_the_order_of_rows():
    table = symprod(300)
    fronts = [
        SymbolicRegressor(effort=0.3).fit(rows[["X0", "X1"]], rows.X2).front_ for rows in (table, table[::-1])
    ]
    assert fronts[0].equals(fronts[1])


def test_table_s3_cannot_hold_the_first_symprod_equation():
    table = symprod(300)
    first = table_s3().fit(table[["X0", "Z1"]], table.X1)
    assert first.front_["size"].max() <= 10.5
    assert 0.9 < first.score(table, table.X1) < 0.999
    assert same_form(table_s3().fit(table[["X0", "Z3"]], table.X3).formula_, SYMPROD["X3"])
    assert same_form(table_s3(max_size=12).fit(table[["X0", "Z1"]], table.X1).formula_, SYMPROD["X1"])


def test_only_the_listed_operators_are_used():
    table = uniform("a", rows=100)
    model = SymbolicRegressor(operators=["+", "*"], effort=0.1).fit(table, table.a**2 + np.sin(3 * table.a))
    used = {symbol for formula in model.front_["formula"] for symbol in symbols(formula)}
    assert {"*", "variable"} <= used <= {"+", "-", "*", "neg", "number", "variable"}


def test_costs_decide_what_fits():
    table = uniform("a", rows=100)
    assert found(table, np.sin(table.a), max_size=3) == parse("sin(a)")
    assert "sin" not in str(found(table, np.sin(table.a), max_size=3, costs={"sin": 5}, effort=0.1))


def test_sizes_and_nesting_follow_table_s3():
    grammar = Grammar(None, None, None, 10)
    assert [grammar.size(parse(text)) for text in ("2*tanh(2*x) + 0.3*z", "SafeSqrt(x^2)")] == [11.5, 4]
    assert grammar.allows(parse("sin(cos(x))"))
    assert not grammar.allows(parse("sin(cos(cos(x)))"))
    assert not Grammar(None, None, {"exp": {"sin": 0}}, 10).allows(parse("exp(2*sin(x))"))


def test_a_loose_early_stop_settles_for_an_approximation():
    table = uniform("a")
    model = SymbolicRegressor(stop_loss=0.05).fit(table, table.a + 0.05 * np.sin(9 * table.a))
    assert 0.95 < model.score(table, table.a + 0.05 * np.sin(9 * table.a)) < 0.9999


def test_duplicate_collinear_and_constant_columns_do_no_harm():
    table = uniform("ab").assign(copy=lambda t: t.a, twice=lambda t: 2 * t.b, one=1.0)
    formula = found(table, table.a * np.sin(table.b))
    assert formula.size == 4
    assert formula.evaluate(table) == pytest.approx(table.a * np.sin(table.b))


def test_an_input_that_is_rarely_nonzero_is_found():
    X = np.column_stack([np.arange(5000) < 2, noise(5000)])
    assert str(found(X, X @ [5, 1], effort=0.1)) == "5*x0 + x1"


@pytest.mark.parametrize("rows", [1, 2, 3, 5])
def test_a_few_rows_are_not_interpolated(rows):
    formula = found(uniform("ab", rows), noise(rows))
    assert sum(node.op == "number" for node in formula.walk()) <= max(rows - 2, 1)


def test_constant_inputs_or_target_give_a_constant():
    assert found(np.ones((4, 1)), [1, 2, 3, 6]) == parse("3")
    assert found(uniform("a"), np.full(300, 0.1)) == parse("0.1")


def test_it_is_a_scikit_learn_estimator():
    table = uniform(["range 1", "b"])
    model = clone(SymbolicRegressor(max_size=9, costs={"sin": 3}))
    with pytest.raises(NotFittedError):
        model.predict(table)
    model = pickle.loads(pickle.dumps(model.fit(table, 2 * table["range 1"])))
    assert model.get_params()["max_size"] == 9
    for X in (table, table[["range 1"]], table.to_numpy()):
        assert model.predict(X) == pytest.approx(2 * table["range 1"])
    with pytest.raises(InputError, match="1 columns"):
        model.predict(np.ones((2, 1)))
    with pytest.raises(InputError, match="'range 1'"):
        model.predict(table.assign(**{"range 1": np.nan}))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame({"age": [1, np.nan]}), [1, 2], "'age' lacks 1"),
        (pd.DataFrame({"age": [1, np.inf]}), [1, 2], "'age' holds an infinity"),
        (pd.DataFrame({"age": ["a", "b"]}), [1, 2], "numeric columns, but 'age'"),
        (pd.DataFrame({"age": [1, 1e200]}), [1, 2], "'age' is 1e"),
        ([[1], [2]], pd.Series([1, np.nan], name="mass"), "'mass' lacks"),
        ([[1], [2]], ["a", "b"], "numeric columns, but 'y'"),
        ([[1], [2]], [1, 2, 3], "each of the 2 rows"),
        ([1, 2], [1, 2], "two-dimensional"),
        (np.empty((0, 2)), [], "empty"),
    ],
)
def test_bad_data_is_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        SymbolicRegressor().fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operators": ["+", "*", "tanhh"]}, "did you mean 'tanh'"),
        ({"operators": ["sin"]}, "must include"),
        ({"operators": "+*"}, "list of names"),
        ({"costs": {"sin": -1}}, "cost of 'sin'"),
        ({"nesting": {"sin": 1}}, "must be a mapping"),
        ({"max_size": 0}, "max_size"),
        ({"effort": "high"}, "effort"),
        ({"effort": float("inf")}, "effort"),
        ({"maxsize": 10}, "did you mean 'max_size'"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        table_s3(**options).fit([[1], [2]], [1, 2])


@pytest.mark.parametrize(
    ("file", "target", "most"),
    [("auto_mpg/data.csv", "mpg", 0.9), ("light_tunnel/reference.csv", "ir_3", 1.2)],
)
def test_held_out_error_on_real_tables_rivals_linear_regression(shared, file, target, most):
    table = pd.read_csv(shared / "data" / file).dropna().sample(frac=1, random_state=0)
    X, y = table.drop(columns=target), table[target]
    ours, linear = (
        1 - model.fit(X[:300], y[:300]).score(X[300:], y[300:])
        for model in (SymbolicRegressor(), LinearRegression())
    )
    assert ours < most * linear
