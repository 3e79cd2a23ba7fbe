import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from causym.formula.tree import operands
from causym.regression.glm import InteractionGLM


def draw(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(1, 1, (rows, columns))).add_prefix("x")


@given(st.integers(1, 4), st.integers(0, 99))
def test_predictions_match_scikit_learn(columns, seed):
    inputs, new = draw(80, columns, seed), draw(20, columns, seed + 100)
    target = np.tanh(inputs.sum(axis=1))
    oracle = make_pipeline(PolynomialFeatures(columns, interaction_only=True), LinearRegression())
    expected = oracle.fit(inputs, target).predict(new)
    assert InteractionGLM().fit(inputs, target).predict(new) == pytest.approx(expected, abs=1e-8)


def test_an_exact_product_has_no_other_term_whatever_else_is_offered():
    inputs = draw(200, 3).assign(copy=lambda table: table["x0"], constant=7.0) * [1e-9, 1e12, 1, 1, 1]
    formula = InteractionGLM().fit(inputs, inputs["x0"] * inputs["x1"] / 2).formula_
    assert (formula.variables, len(operands(formula, "add"))) == (("x0", "x1"), 1)


@pytest.mark.parametrize(("rows", "columns", "terms"), [(1000, 12, 1 + 12 + 66), (1000, 30, 31), (20, 4, 5)])
def test_many_inputs_or_few_rows_lower_the_order(rows, columns, terms):
    formula = InteractionGLM().fit(draw(rows, columns), draw(rows, 1, seed=1)["x0"]).formula_
    assert len(operands(formula, "add")) == terms
