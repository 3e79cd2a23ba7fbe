"""Simulated cohorts, calibrated to the published statistics of the real ones. No row is a patient's."""

import numpy as np
import pandas as pd


def gfr_cohort(rows: int, seed: int = 0) -> pd.DataFrame:
    """Healthy adults. Both markers rise as the true filtration falls, and that is measured with error."""
    rng = np.random.default_rng(seed)

    def scatter(log_sd: float) -> np.ndarray:
        return rng.lognormal(-(log_sd**2) / 2, log_sd, rows)

    female = rng.random(rows) < 0.51
    age = np.round(18 + 72 * rng.beta(1.5, 2.45, rows))
    height = rng.normal(np.where(female, 161, 170), 6.5)
    filtration = np.where(female, 100, 109) * (1 - 0.0068 * (age - 25)) * scatter(0.11)
    muscle = np.where(female, 0.786, 0.965) * (height / 165.5) ** 0.7 * (1 - 0.001 * (age - 45))
    columns = {
        "age": age,
        "female": female.astype(int),
        "SCR": (muscle * (filtration / 90) ** -0.45 * scatter(0.17)).round(2),
        "SCYS": (0.89 * (filtration / 90) ** -0.75 * scatter(0.12)).round(2),
        "height": height.round(),
        "gfr": (filtration * scatter(0.13)).round(1),
    }
    return pd.DataFrame(columns)


def ett_cohort(rows: int, seed: int = 0) -> pd.DataFrame:
    """Children under 13, on a growth curve. Tubes come in half millimetres, and cuffed ones are thinner."""
    rng = np.random.default_rng(seed)
    age = (12.99 * rng.beta(0.55, 1.03, rows)).clip(0.003).round(3)
    typical = 49 + 26 * (1 - np.exp(-1.25 * age)) + 7.7 * age - 0.135 * age**2
    height = (typical * rng.lognormal(0, 0.055, rows)).round(1)
    weight = (0.0016 * height**2 * (1 + (height / 185) ** 5) * rng.lognormal(-0.01, 0.16, rows)).round(1)
    airway = 2.55 + 0.018 * height + 0.16 * age**0.92
    cuffed = rng.random(rows) < 0.37
    diameter = airway - 0.35 * (cuffed - 0.37) + rng.normal(0, 0.31, rows)
    depth = 4.75 + 0.103 * height - 0.00007 * height**2 + 0.03 * age + rng.normal(0, 1.0, rows)
    halves = {"diameter": (2 * diameter).round().clip(5, 17) / 2, "depth": (2 * depth).round().clip(8) / 2}
    return pd.DataFrame({"age": age, "height": height, "weight": weight, **halves})
