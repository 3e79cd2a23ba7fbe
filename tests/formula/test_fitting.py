import numpy as np
import pytest
import sympy
from scipy.optimize import curve_fit

from causym.formula import parse
from causym.formula.fitting import Template
from causym.formula.functions import UNARY

ROWS = {"x": 0, "z": 1}
INPUTS = np.random.default_rng(0).uniform(0.2, 1.2, (2, 200))
COLUMNS = dict(zip(ROWS, INPUTS, strict=True))
NOISE = np.random.default_rng(1).normal(0, 0.01, 200)
SMOOTH = [name for name in UNARY if name not in ("floor", "ceil", "round") and "safe" not in name]


@pytest.mark.parametrize("text", [*(f"{name}(3*x - 2)" for name in UNARY), "safe_pow(x - 1, z)", "x^3*z^0.3"])
def test_the_tape_computes_what_numpy_does(text):
    template = Template(parse(text), ROWS)
    values = template.differentiate(INPUTS).values[template.terms[0][1]]
    assert values == pytest.approx(parse(text).evaluate(COLUMNS), rel=1e-13, nan_ok=True)


@pytest.mark.parametrize("text", [*(f"z*{name}(0.7*x)" for name in SMOOTH), "z^x", "x^z", "(x - z)^3"])
def test_derivatives_agree_with_sympy(text):
    formula = parse(text)
    template = Template(formula, ROWS)
    nodes = [node for part in (formula.args if formula.op == "mul" else [formula]) for node in part.walk()]
    index = template.nodes[nodes.index(parse("x"))]
    x, z = sympy.symbols("x z", positive=True)
    derivative = formula.to_sympy().subs({"x": x, "z": z}).diff(x)
    expected = sympy.lambdify([x, z], derivative, "scipy")(*INPUTS)
    assert template.differentiate(INPUTS).slopes[index] == pytest.approx(expected, rel=1e-6, abs=1e-8)


def test_constants_and_their_covariance_agree_with_scipy():
    def model(inputs, a, b, c):
        return a * np.exp(b * inputs[0]) + c * inputs[1]

    target = model(INPUTS, 2, -1.5, 0.4) + NOISE
    expected, covariance = curve_fit(model, INPUTS, target, absolute_sigma=True)
    template = Template(parse("5*exp(0.3*x) + 7*z"), ROWS)
    fit = template.fit(INPUTS, target, tolerance=1e-14)
    vectors = np.array([template.uncertainty()[node] for node in template.free])
    assert template.numbers[list(template.free)] == pytest.approx(expected, rel=1e-6)
    assert vectors @ vectors.T == pytest.approx(covariance, rel=1e-4)
    assert fit.loss == pytest.approx(np.mean((template.formula().evaluate(COLUMNS) - target) ** 2))


def test_left_out_loss_is_that_of_refitting_without_each_row():
    design, target = np.vstack([INPUTS, np.ones(200)]).T, INPUTS[0] ** 2 + NOISE
    errors = [
        target[row] - design[row] @ np.linalg.lstsq(np.delete(design, row, 0), np.delete(target, row))[0]
        for row in range(200)
    ]
    fit = Template(parse("x + z + 1"), ROWS, rescale=True).fit(INPUTS, target)
    assert fit.left_out_loss == pytest.approx(np.mean(np.square(errors)))


def test_structural_numbers_stay_unless_terms_are_rescaled():
    formula, target = parse("x^2 - 1/(z + 1)"), 3 * INPUTS[0] ** 2 - 1 / (INPUTS[1] + 1)
    held, rescaled = Template(formula, ROWS), Template(formula, ROWS, rescale=True)
    assert held.fit(INPUTS, target).loss > 1
    assert held.formula() == formula
    assert rescaled.fit(INPUTS, target).loss < 1e-28


def test_a_redundant_constant_does_not_stall_the_fit():
    template = Template(parse("0.7*exp(0.6*(x - 1000000)) + 2*z + 3*z"), ROWS)
    inputs = INPUTS + np.array([[1e6], [0]])
    assert template.fit(inputs, np.exp(1.5 * INPUTS[0]) + INPUTS[1]).loss < 1e-17


def test_an_undefined_formula_has_infinite_loss():
    assert Template(parse("2*log(x - 0.7)"), ROWS).fit(INPUTS, NOISE).loss == np.inf
