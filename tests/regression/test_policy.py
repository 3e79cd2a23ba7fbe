import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from causym.core.errors import InputError
from causym.regression.policy import DSRRegressor, NGGPRegressor
from causym.regression.policy.language import Language
from causym.regression.policy.network import Policy
from causym.regression.policy.rewards import Judge

both = pytest.mark.parametrize("method", [DSRRegressor, NGGPRegressor])
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (60, 2)), columns=["a", "b (cm)"])
A, B = X["a"], X["b (cm)"]
HARD = np.sin(A) + np.sqrt(B)
LANGUAGE = Language(["+", "/", "sin", "exp", "log"], ["a"], (4, 12, 2), (10, 5))


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    policy = Policy(LANGUAGE, 3, rng)
    policy.weights = [rng.normal(size=weights.shape) for weights in policy.weights]
    arguments = policy.sample(4), rng.normal(size=4), rng.random(4), 0.7
    for weights, slopes in zip(policy.weights, policy.loss(*arguments)[1], strict=True):
        for index in np.ndindex(weights.shape):
            weights[index] += 1e-5
            above = policy.loss(*arguments)[0]
            weights[index] -= 2e-5
            below = policy.loss(*arguments)[0]
            weights[index] += 1e-5
            assert slopes[index] == pytest.approx((above - below) / 2e-5, abs=1e-6)


@given(st.integers(0, 1000))
def test_samples_obey_the_masks(seed):
    for tokens in Policy(LANGUAGE, 3, np.random.default_rng(seed)).sample(20):
        assert 4 <= len(tokens) == LANGUAGE.subtree_end(tokens, 0) <= 12
        assert tokens.count(LANGUAGE.size - 1) <= 2
        for node in LANGUAGE.formula(tokens).walk():
            if node.op in ("sin", "exp", "log"):
                assert node.variables
                assert {node.op, node.args[0].op} != {"exp", "log"}
            if node.op == "sin":
                assert all(inner.op != "sin" for inner in node.args[0].walk())


@both
@pytest.mark.parametrize("y", [2.5 * A * B + 0.7, 3 * A / (A + 1.7)])
def test_recovers_known_equations(method, y):
    model = method(subsample=30).fit(X[:40], y[:40])
    assert model.predict(X[40:]) == pytest.approx(y[40:].to_numpy(), rel=1e-6)


@pytest.mark.parametrize("method", [DSRRegressor(), NGGPRegressor(generations=1, population=20)])
def test_learning_beats_the_same_sampler_without_it(method):
    learning, frozen = (
        clone(method)
        .set_params(samples=15_000, batch_size=200, learning_rate=rate)
        .fit(X, HARD)
        .batch_rewards_[-5:]
        for rate in (0.01, 0)
    )
    # The risk-seeking objective is the upper tail of the rewards, not their mean.
    assert np.quantile(np.concatenate(learning), 0.9) > np.quantile(np.concatenate(frozen), 0.9) + 0.02


@both
def test_a_fit_repeats_keeps_its_budget_and_reports_losses_on_all_rows(method):
    first, second = (method(samples=900, subsample=20).fit(X, HARD) for _ in range(2))
    assert first.formula_ == second.formula_
    assert 0 < first.distinct_ <= first.samples_ == 900
    for entry in first.front_.itertuples():
        assert entry.loss == pytest.approx(np.mean((entry.formula.evaluate(X) - HARD) ** 2))


@both
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_few_rows_and_a_constant_column(method, rows):
    table = X[:rows].assign(same=2.0)
    model = method(samples=600).fit(table, HARD[:rows])
    assert "same" not in model.formula_.variables
    assert np.mean((model.predict(table) - HARD[:rows]) ** 2) <= np.var(HARD[:rows]) + 1e-12


@pytest.mark.parametrize("value", [np.nan, np.inf, "text"])
def test_a_bad_column_is_named(value):
    with pytest.raises(InputError, match="'bad'"):
        DSRRegressor().fit(X.assign(bad=value), HARD)


@pytest.mark.parametrize(("name", "value"), [("samples", 0), ("quantile", 2), ("operators", ("sin",))])
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        NGGPRegressor(**{name: value}).fit(X, HARD)


def test_reordered_sums_are_fitted_once():
    judge = Judge(Language(["+"], list(X), (2, 9, 1), (10, 5)), X, HARD.to_numpy(), np.arange(len(X)))
    expected = 1 / (1 + np.sqrt(np.mean((A + B - HARD) ** 2) / np.var(HARD)))
    assert judge.rewards([(0, 1, 2), (0, 2, 1)]) == pytest.approx([expected, expected])
    assert (judge.samples, len(judge.losses)) == (2, 1)
