import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from causym.formula import parse
from causym.formula.piecewise import piecewise
from causym.scores.clinical import metrics, patient_terms, resampled_means
from causym.scores.complexity import equation_complexity


def scores(measured, predicted, stages=(), patients=None):
    patients = np.arange(len(measured)) if patients is None else patients
    return metrics(
        patient_terms(patients, np.array(measured, float), np.array(predicted, float), stages=stages).mean(
            axis=0
        )
    )


@given(st.integers(0, 999), st.sampled_from([0, 1e9]))
def test_metrics_match_their_textbook_forms(seed, offset):
    measured, noise = np.random.default_rng(seed).normal(size=(2, 40))
    measured, predicted = measured + offset, 0.8 * measured + 0.5 * noise + 0.3 + offset
    spreads = measured.var() + predicted.var() + (measured - predicted).mean() ** 2
    lin = 2 * stats.pearsonr(measured, predicted)[0] * measured.std() * predicted.std() / spreads
    expected = [root_mean_squared_error(measured, predicted), mean_absolute_error(measured, predicted), lin]
    assert [scores(measured, predicted)[name] for name in ("rmse", "mae", "ccc")] == pytest.approx(expected)


def test_shares_are_strict_and_a_measured_zero_is_a_miss():
    found = scores([100, 100, 100, 100, 0], [109, 110, 129, 70, 0], stages=[90, 110])
    assert (found["p10"], found["p30"], found["stage_accuracy"]) == (0.2, 0.6, 0.4)


def test_repeats_do_not_narrow_the_interval():
    measured, predicted = np.random.default_rng(0).normal(size=(2, 200))
    once = patient_terms(np.arange(200), measured, predicted, stages=())
    thrice = patient_terms(np.tile(np.arange(200), 3), np.tile(measured, 3), np.tile(predicted, 3), stages=())
    ours = metrics(resampled_means(thrice, 0))["mae"]
    assert thrice == pytest.approx(once)
    assert ours.std() == pytest.approx(stats.sem(np.abs(measured - predicted)), rel=0.1)


def test_complexity_is_summed_over_the_pieces():
    assert equation_complexity(parse("age^0.49 + 3.1")) == {"petersen": 8, "length": 5}
    assert equation_complexity(piecewise({"f == 1": "2*x/y", "f == 0": "x"})) == {"petersen": 7, "length": 6}
