"""Operon itself, which runs in causym's environment."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from causym.core.errors import InputError
from causym.formula import parse
from causym.scores.formula import same_form

NodeType = pytest.importorskip("pyoperon", reason="needs the extra 'operon'").NodeType

from causym.regression.operon_adapter import _TRANSLATIONS, Operon, to_formula  # noqa: E402

X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["lambda", "a-b", "größe"])
ROUGH = np.sin(X["lambda"] * X["a-b"]) + np.abs(X["größe"])
SMALL = {"population_size": 100, "max_evaluations": 5000}


def test_it_recovers_one_of_the_papers_equations():
    truth = parse("2.5*lambda + 2.2*`a-b`")
    model = Operon(population_size=300, max_evaluations=100_000).fit(X, truth.evaluate(X))
    assert same_form(model.formula_, truth)
    assert model.predict(X[X.columns[::-1]]) == pytest.approx(truth.evaluate(X), abs=1e-4)


@pytest.mark.parametrize("symbol", _TRANSLATIONS)
def test_each_symbol_has_the_value_that_operon_gives_it(symbol):
    inputs = X.abs() if symbol in ("log", "log1p", "sqrt", "pow") else X
    search = Operon(allowed_symbols=f"add,{symbol}", max_length=4, population_size=100, max_evaluations=1)
    fitted = search.fit(inputs, ROUGH).model_
    names = dict(zip(fitted.variables_, inputs, strict=True))
    trees = [member.Genotype for member in fitted.individuals_]
    trees = [tree for tree in trees if any(NodeType(node.Type).name.lower() == symbol for node in tree.Nodes)]
    assert trees
    for tree in trees[:10]:
        ours, theirs = (
            to_formula(tree, names).evaluate(inputs),
            fitted.evaluate_model(tree, np.array(inputs)),
        )
        assert np.isclose(ours, theirs, rtol=1e-3, atol=1e-4, equal_nan=True).mean() > 0.9


def test_the_seed_fixes_the_search():
    search = Operon(seed=2**32 - 1, further={"tournament_size": 3}, **SMALL)
    first, again, other = (
        clone(search).set_params(**change).fit(X, ROUGH) for change in ({}, {}, {"seed": 1})
    )
    assert first.formula_ == again.formula_ != other.formula_
    assert first.model_.tournament_size == 3
    assert first.predict(X) == pytest.approx(first.model_.predict(np.array(X)), abs=1e-3)


def test_a_constant_target_gives_that_constant():
    assert Operon(**SMALL).fit(X, np.full(len(X), 0.1)).formula_ == parse("0.1")


@pytest.mark.parametrize(
    ("options", "inputs", "message"),
    [
        ({"allowed_symbols": "add,fmin"}, X, "unknown Operon symbol 'fmin'"),
        ({"further": {"generation": 5}}, X, "did you mean 'generations'"),
        ({}, X.assign(kind="a"), "needs numeric columns"),
        ({}, X[:10], "10 rows"),
    ],
)
def test_unusable_input_is_refused(options, inputs, message):
    with pytest.raises(InputError, match=message):
        Operon(**options).fit(inputs, ROUGH)
