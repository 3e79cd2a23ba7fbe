"""Agreement of predictions with measurements, and its uncertainty.

Every metric is a function of means over patients. So resampling patients is a matrix product, and a patient
who is predicted in several repeats of a cross-validation still counts once.
"""

from collections.abc import Sequence

import numpy as np

METRICS = ("rmse", "mae", "ccc", "p10", "p30", "stage_accuracy")
RESAMPLES = 1000


def patient_terms(
    patients: np.ndarray, measured: np.ndarray, predicted: np.ndarray, *, stages: Sequence[float]
) -> np.ndarray:
    """A row of terms for each distinct patient, averaged over that patient's predictions."""
    error = predicted - measured
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = np.abs(error) / np.abs(measured)  # infinite or NaN for a measured 0, which is a miss
    same_stage = np.digitize(predicted, stages) == np.digitize(measured, stages)
    y, p = measured - measured.mean(), predicted - measured.mean()
    terms = [error**2, np.abs(error), y, p, y * p, relative < 0.1, relative < 0.3, same_stage]
    _, index, counts = np.unique(patients, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(index, term) / counts for term in terms])


def metrics(means: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics of mean terms, which lie along the last axis."""
    squared, absolute, y, p, product, p10, p30, stage = np.moveaxis(means, -1, 0)
    twice_covariance = 2 * (product - y * p)
    with np.errstate(invalid="ignore"):
        ccc = twice_covariance / (twice_covariance + squared)  # Lin's, since MSE = var + var - 2 cov + bias²
    return dict(zip(METRICS, (np.sqrt(squared), absolute, ccc, p10, p30, stage), strict=True))


def resampled_means(terms: np.ndarray, seed: int) -> np.ndarray:
    """The column means of `terms` in each bootstrap sample of its rows. One seed gives the same samples."""
    rng, patients = np.random.default_rng(seed), len(terms)
    draws = (np.bincount(rng.integers(patients, size=patients), minlength=patients) for _ in range(RESAMPLES))
    return np.array([counts @ terms for counts in draws]) / patients
