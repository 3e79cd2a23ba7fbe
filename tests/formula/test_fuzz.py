"""Any text is either an equation that can be used, or refused in one line."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causym.core.errors import InputError
from causym.formula import parse
from causym.formula.piecewise import parse_equation

_SPACED = r"""
    x y `a-b` 0 1 2.5 1e308 1e-320 9e999 .5 pi + - * / ^ ** ( ) , sin( log( sqrt( safe_pow( gamma(
    < <= == != = : ; and all "F" ' " ` \ [ ] . lambda __import__ ² ٣ é
"""
WORDS = [*_SPACED.split(), " ", "\n", "\0"]
SEEDS = ["2*x + sin(y)^2/`a-b`", "x <= 1 and y != 0: 1/y; all: -safe_pow(x, 1e308)"]
ROWS = {"x": np.array([0.0, -1.5]), "y": np.array([2.0, 1e300]), "a-b": np.array([1.0, 0.0])}


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(["", *WORDS])) + text[start + draw(st.integers(0, 2)) :]
    return text


@settings(max_examples=600)
@given(damaged() | st.lists(st.sampled_from(WORDS), max_size=7).map("".join) | st.text(max_size=20))
def test_text_is_read_back_or_refused(text):
    try:
        equation = parse_equation(text, ROWS)
        assert parse_equation(str(equation), ROWS) == equation
        assert equation.to_latex()
        assert len(equation.evaluate(ROWS)) == 2
    except InputError as error:
        problem = str(error)
    else:
        return
    assert problem.isprintable()


@pytest.mark.parametrize("unit", ["(", "-", "x^", "sin(", "1/(", "x*", "`", "x < 1 and ", "all: 1;", '"'])
def test_absurd_repetition_is_refused(unit):
    with pytest.raises(InputError):
        parse_equation(unit * 300_001 + ("all: x" if " " in unit else "x"), ["x"])


@pytest.mark.parametrize(
    ("text", "latex"),
    [("`a-b`^2", r"\left[\mathrm{a{-}b}\right]^{2}"), ("2*`2020`", r"2\,\left[\mathrm{2020}\right]")],
)
def test_a_name_is_not_typeset_as_arithmetic(text, latex):
    assert parse(text).to_latex() == latex
