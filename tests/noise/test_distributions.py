import numpy as np
import pytest
from scipy import stats

from causym import InputError
from causym.noise.copula import GaussianCopula
from causym.noise.distributions import Empirical, make_distribution

LEVELS = np.linspace(0.001, 0.999, 41)


@pytest.mark.parametrize(
    ("family", "parameters", "oracle"),
    [
        ("normal", {"mean": 25, "sd": 3}, stats.norm(25, 3)),
        ("lognormal", {"median": 4, "log_sd": 0.1}, stats.lognorm(0.1, scale=4)),
        ("uniform", {"low": -200, "high": 50}, stats.uniform(-200, 250)),
        ("laplace", {"location": 1, "scale": 2}, stats.laplace(1, 2)),
        ("student_t", {"df": 3, "location": 1, "scale": 2}, stats.t(3, 1, 2)),
    ],
)
def test_quantiles_match_scipy(family, parameters, oracle):
    assert make_distribution(family, parameters).quantile(LEVELS) == pytest.approx(oracle.ppf(LEVELS))


def test_observed_values_are_equally_likely():
    drawn = Empirical(np.array([5.0, 1.0, 3.0])).quantile((np.arange(300) + 0.5) / 300)
    assert [array.tolist() for array in np.unique(drawn, return_counts=True)] == [[1, 3, 5], [100] * 3]


def test_the_copula_ties_only_its_pairs_and_keeps_the_levels_uniform():
    levels = GaussianCopula({("a", "b"): -0.5}).draw("abc", 20_000, 0)
    scores = stats.norm.ppf([levels[name] for name in "abc"])
    assert np.corrcoef(scores)[np.triu_indices(3, 1)] == pytest.approx([-0.5, 0, 0], abs=0.025)
    assert stats.kstest(levels["b"], "uniform").pvalue > 0.001


def test_impossible_correlations_are_refused():
    with pytest.raises(InputError, match="no joint distribution"):
        GaussianCopula({("a", "b"): 0.9, ("b", "c"): 0.9, ("a", "c"): -0.9})


@pytest.mark.parametrize(("family", "name", "value"), [("normal", "sd", -1), ("student_t", "df", 0)])
def test_an_impossible_parameter_is_refused(family, name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        make_distribution(family, {name: value})
