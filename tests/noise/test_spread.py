import numpy as np
import pytest

from causym.noise.copula import fit_copula
from causym.noise.distributions import Categorical, Empirical
from causym.noise.spread import fit_spread


@pytest.mark.parametrize("sd", [lambda x, mean: 0.1 * mean, lambda x, mean: 0.5 + abs(x - 2)])
def test_a_varying_spread_is_recovered(sd):
    rng = np.random.default_rng(0)
    inputs = dict(zip("xz", rng.uniform(0, 4, (2, 5000)), strict=True))
    mean = 1 + inputs["x"] + inputs["z"]
    true = sd(inputs["x"], mean)
    spread = fit_spread(inputs, mean, true * rng.normal(size=5000))
    assert spread.evaluate(inputs, mean) == pytest.approx(true, rel=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_are_not_taken_for_a_varying_spread(seed):
    x, residuals = np.random.default_rng(seed).standard_t(3, (2, 1000))
    assert fit_spread({"x": x}, 2 * x, residuals) is None


def test_categories_and_thinned_values_keep_their_shares():
    levels = (np.arange(1000) + 0.5) / 1000
    assert np.bincount(Categorical((1, 0, 3)).quantile(levels).astype(int)).tolist() == [250, 0, 750]
    assert Empirical(np.arange(100)).thinned(4).values.tolist() == [12, 37, 62, 87]


def test_correlations_shrink_until_they_can_hold_together():
    x = np.arange(50.0)
    copula = fit_copula(dict.fromkeys("abc", x), [("a", "b"), ("b", "c")])
    assert list(copula.correlations.values()) == pytest.approx([0.5**0.5] * 2, abs=0.02)
