import pickle
import subprocess
import sys
from itertools import combinations, islice

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from causym import InputError
from causym.formula import parse, polynomial
from causym.formula.functions import BINARY, UNARY
from causym.formula.tree import apply, number, variable

ODD_NAMES = ["range 1", "a-b", "2020", "<b>", "$x_1$", "pi", "a`b", "é λ", "#1 & 50%", "\\^~{'\"", ""]

formulas = st.recursive(
    st.floats(-1e20, 1e20).map(number) | st.sampled_from(["x", "y", "gamma", *ODD_NAMES]).map(variable),
    lambda inner: (
        st.builds(apply, st.sampled_from(list(UNARY)), inner)
        | st.builds(apply, st.sampled_from(["add", "mul", *BINARY]), inner, inner)
    ),
    max_leaves=8,
)


def typesets(latex):
    return MathTextParser("path").parse(f"${latex}$").width > 0


@given(formulas)
def test_text_and_pickle_round_trip(formula):
    assert {parse(str(formula)), pickle.loads(pickle.dumps(formula))} == {formula}


@given(formulas)
def test_latex_is_valid_mathtext(formula):
    assert typesets(formula.to_latex())


@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_names_survive_everywhere(name):
    formula = parse(str(2 * variable(name)), names=[name])
    assert formula.evaluate(pd.DataFrame({name: [1, 2]})).tolist() == [2, 4]
    assert formula.to_sympy() == 2 * sympy.Symbol(name)
    assert typesets(formula.to_latex())


@pytest.mark.parametrize("text", ["-x**2", "2**-x**y", "x - y - 1", "x/y/2*x", "x*-y", "-(x - y)/(x*y)"])
def test_precedence_is_pythons(text):
    expected = float(sympy.sympify(text).subs({"x": 1.3, "y": 0.4}))
    assert parse(text.replace("**", "^")).evaluate({"x": [1.3], "y": [0.4]}) == pytest.approx([expected])


@pytest.mark.parametrize("text", [*(f"{name}(x)" for name in UNARY), "safe_pow(x, 0.3)", "safe_pow(x, 3)"])
def test_values_agree_with_sympy(text):
    formula = parse(text)
    points = [0.5, 1.5, 2.7] if formula.op in ("sqrt", "log") else [-2.5, -0.3, 0.5, 1.5, 2.7]
    expected = [float(formula.to_sympy().subs("x", sympy.Rational(str(point)))) for point in points]
    assert formula.evaluate({"x": points}) == pytest.approx(expected)


def test_safe_forms_follow_table_s3():
    values = [
        parse(text).evaluate({"x": [-2]})[0] for text in ("SafeSqrt(x)", "SafeLog(x)", "SafePow(x, 0.5)")
    ]
    assert values == pytest.approx([0, np.log(1e-10), 0])


def test_names_that_sympy_reserves_are_variables():
    formula = parse("E + I*N - S/lambda + gamma(gamma) + k*pi", constants={"k": 2})
    assert formula.variables == ("E", "I", "N", "S", "lambda", "gamma")
    assert formula.evaluate(dict.fromkeys(formula.variables, 3.0)) == pytest.approx([13 + 2 * np.pi])


def test_a_constant_has_one_value_per_row():
    assert parse("2").evaluate(pd.DataFrame(index=range(3))).tolist() == [2, 2, 2]
    assert parse("2").evaluate({"x": np.zeros(2)}).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agee + 1", "did you mean 'age'"),
        ("tanhh(age)", "did you mean 'tanh'"),
        ("age.real", "expected an operator"),
        ("2 age", "character 3"),
        ("(age", r"expected '\)'"),
        ("", "found the end"),
        ("sin(age, age)", "takes 1"),
        ("1e999", "finite"),
        ("(" * 5000 + "age" + ")" * 5000, "nested"),
        ("age+" * 30_000 + "1", "more than 50,000"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, names=["age"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [1]}, "unknown column 'y'"),
        ({"x": [1], "y": ["a"]}, "'y' is not numeric"),
        ({"x": [1, 2], "y": [1, 2, 3]}, "differ in length"),
        (np.ones((2, 2)), "DataFrame"),
    ],
)
def test_bad_data_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        parse("x + y").evaluate(data)


@pytest.mark.parametrize(
    ("text", "size"),
    [("x", 1), ("-x", 2), ("-x + y", 3), ("x^2", 2), ("1/x", 2), ("2*tanh(2*x) + 0.3*z", 10)],
)
def test_size_counts_symbols(text, size):
    assert parse(text).size == size


def test_latex_rounds_numbers_and_takes_symbols():
    latex = parse("1.23456e-7*X0/(a + 1) - b^2").to_latex(digits=3, symbols={"a": r"\alpha"})
    assert latex == r"\frac{1.23 \cdot 10^{-7}\,X_{0}}{\alpha + 1} - b^{2}"


def test_a_long_polynomial_is_a_shallow_tree():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(5, 12)), columns=list("abcdefghijkl"))
    terms = [(1.5, ()), *((rng.normal(), names) for names in islice(combinations(table, 5), 500))]
    formula = polynomial(terms)
    expected = sum(coefficient * table[list(names)].prod(axis=1) for coefficient, names in terms)
    assert formula.evaluate(table) == pytest.approx(expected.to_numpy())
    assert parse(str(formula)) == formula
    assert formula.to_latex().count(r"\,") == 2500


def test_parsing_imports_no_heavy_library():
    code = "import sys, causym.formula as f; f.parse('x').evaluate({'x': [1]}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"sympy", "pandas", "numba", "scipy"} & set(loaded.stdout.split())
