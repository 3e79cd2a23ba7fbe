from itertools import combinations, islice

import pytest

from causym.formula import parse, polynomial
from causym.scores.formula import same_form

SAME = [
    ("2*tanh(2*x) + z/sqrt(10)", "0.31623*z - 2.0004*tanh(-1.9999*x)"),
    ("x*y/2 + z", "0.5*(y*x + 2.0001*z)"),
    ("(x + 1)^2", "x*x + 2*x + 1"),
    ("2.7*s/(0.8 + s)", "2.7 - 2.16/(s + 0.8)"),
    ("2.7*s/(0.8 + s)", "3.375*s/(1 + 1.2501*s)"),
    ("1/(1/a + k/b)", "a*b/(b + k*a)"),
    ("sqrt(g*p/r)", "g^0.5001*safe_sqrt(p)/sqrt(r)"),
    ("1.7*x^0.426", "exp(0.4261*log(x) + 0.53063)"),
    ("t*log(b/a)", "t*log(b) - t*log(a)"),
    ("log(2*x + 2.8)", "log(x + 1.4) + 0.69315"),
    ("3*exp(-x/2)", "exp(1.09861 - 0.5001*x)"),
    ("2^x", "exp(0.69315*x)"),
    ("cos(2*x)", "sin(1.5708 - 2*x)"),
    ("sin(x + 0.3)", "-sin(x + 3.44159265)"),
    ("tan(x)", "sin(x)/cos(x)"),
    ("1/(1 + exp(-x))", "0.5 + 0.5*tanh(0.5*x)"),
    ("1.3*abs(x - 0.7)", "abs(0.91 - 1.3*x)"),
    ("sqrt(x^2)", "abs(x)"),
    ("(1 + x)^1.5", "sqrt(4 + 4*x)*(1 + x)/2"),
    ("1e-9*x + 1e12", "1.0001e12 + x/1e9"),
    ("x - x", "0"),
]
DIFFERENT = [
    ("2*x", "2.01*x"),
    ("x + 1e-9*y", "x + 2e-9*y"),
    ("x", "x + 1e-12"),
    ("x", "y"),
    ("2*x", "1000*x - 999*x"),
    ("tanh(2*x)", "tanh(2*x + 1e-6)"),
    ("tanh(x)", "x*(27 + x^2)/(27 + 9*x^2)"),
    ("x", "1e6*sin(1e-6*x)"),
    ("x", "1e9*x/(x + 1e9)"),
    ("x", "sqrt(x^2)"),
    ("sin(x)", "cos(x)"),
    ("sin(x)", "sin(-x)"),
    ("x^0.426", "x^0.43"),
    ("exp(1e-9*x)", "exp(2e-9*x)"),
    ("floor(x)", "ceil(x)"),
    ("x", "1/(x - x)"),
    ("x", "(x + y + z + 1)^500"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_rewritten_equations_are_the_same(a, b):
    assert same_form(parse(a), parse(b))
    assert same_form(parse(b), parse(a))


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_other_forms_and_other_constants_differ(a, b):
    assert not same_form(parse(a), parse(b))
    assert not same_form(parse(b), parse(a))


def test_the_tolerance_is_a_setting():
    assert same_form(parse("y + 2.01*x"), parse("2*x + y"), rtol=0.01)


def test_long_polynomials_are_compared_term_by_term():
    terms = list(enumerate(islice(combinations("abcdefghijkl", 5), 500), start=1))
    assert same_form(polynomial(terms), polynomial(terms[::-1]))
    assert not same_form(polynomial(terms), polynomial(terms[1:]))
