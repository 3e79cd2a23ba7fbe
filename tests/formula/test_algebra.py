import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from causym.formula import parse
from causym.formula.factoring import factor
from causym.formula.intervals import bounds
from causym.formula.simplify import simplify
from causym.formula.tree import apply, number, variable

BOX = {"x": (0.3, 2.0), "y": (-1.5, 1.0)}
POINTS = {name: np.random.default_rng(seed).uniform(*BOX[name], 200) for seed, name in enumerate(BOX)}
FUNCTIONS = ["inv", "sqrt", "log", "exp", "abs", "sin", "cos", "tan", "tanh", "cosh"]

formulas = st.recursive(
    st.sampled_from([*map(number, [-2.5, -1, 0.7, 2]), *map(variable, "xyxy")]),
    lambda inner: (
        st.builds(apply, st.sampled_from(FUNCTIONS), inner)
        | st.builds(apply, st.sampled_from(["add", "mul"]), inner, inner)
        | st.builds(apply, st.just("add"), inner, inner, inner)
        | st.builds(pow, inner, st.sampled_from([-1, 0.5, 1.3, 2, 3]))
    ),
    max_leaves=8,
)


@settings(max_examples=300)
@given(formulas)
def test_rewriting_keeps_the_values(formula):
    assume(all((ends := bounds(node, BOX)) and max(map(abs, ends)) < 1e4 for node in formula.walk()))
    simple = simplify(formula, positive={"x"})
    for rewritten in (simple, factor(simple)):
        values = rewritten.evaluate(POINTS)
        defined = np.isfinite(values)
        assert values[defined] == pytest.approx(formula.evaluate(POINTS)[defined], rel=1e-7, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x + 2*x - y + y + 0*z", "3*x"),
        ("x*x/y*y^3", "x^2*y^2"),
        ("3/(2*x + 4)", "1.5/(x + 2)"),
        ("exp(2*log(x) + y)*exp(y)", "x^2*exp(2*y)"),
        ("tanh(-2*y)", "-tanh(2*y)"),
        ("sin(y + pi/2)", "cos(y)"),
        ("sqrt(x^2*z)", "x*sqrt(z)"),
        ("sqrt(y^2)", "sqrt(y^2)"),
        ("1/(y^2 - 2*y + 3)", "1/((y - 1)^2 + 2)"),
        ("sqrt(x^2 + 2*x*y + y^2 + z)", "sqrt((x + y)^2 + z)"),
    ],
)
def test_simplify(text, expected):
    assert simplify(parse(text), positive={"x"}) == parse(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("u*v - u*v*cos(k)", "u*v*(1 - cos(k))"),
        ("a/c + b/c", "(a + b)/c"),
        ("sqrt(a)/sqrt(b)/c/d", "sqrt(a/b)/(c*d)"),
        ("-3*log(a/b)", "3*log(b/a)"),
        ("exp(y*log(x))", "x^y"),
        ("x + 2*x^2 + 3*x^3", "x + 2*x^2 + 3*x^3"),
    ],
)
def test_factor(text, expected):
    assert str(factor(simplify(parse(text)))) == expected


@settings(max_examples=200)
@given(formulas)
def test_bounds_hold_every_value(formula):
    ends = bounds(formula, BOX)
    assume(ends)
    values = formula.evaluate(POINTS)
    slack = 1e-9 * (1 + np.abs(values))
    assert np.all((ends[0] - slack <= values) & (values <= ends[1] + slack))


@pytest.mark.parametrize(
    "text", ["1/y", "y^-2", "1/(x*x - 2)", "tan(x)", "log(y + 1)", "safe_log(y)", "sqrt(y)", "gamma(y)"]
)
def test_poles_and_gaps_in_the_domain_have_no_bounds(text):
    assert bounds(parse(text), BOX) is None


def test_halving_the_box_clears_a_false_alarm():
    assert bounds(parse("1/(x*x - 2*x + 1.3)"), BOX)[1] >= 1 / 0.3


def test_a_safe_root_is_defined_below_zero():
    assert bounds(parse("safe_sqrt(y)"), BOX) == bounds(parse("sqrt(y)"), BOX, safe={"sqrt"}) == (0, 1)
