"""Simulated clinical cohorts. They match published summary statistics, and hold no real patient.

Each follows a coarse physiological model through hidden quantities, so no short equation of its columns
is exactly right.
"""

import numpy as np
import pandas as pd

from causym.core.options import check_count


def gfr_cohort(rows: int, seed: int) -> pd.DataFrame:
    """Healthy adults like those of Bukabau et al. (2018).

    Columns: `age` (years), `female` (0 or 1), `SCR` (serum creatinine, mg/dL), `SCYS` (serum cystatin C,
    mg/L), `height` (cm) and `gfr` (measured, mL/min/1.73 m²).
    """
    random = _generator(rows, seed)
    female = (random.random(rows) < 0.51).astype(int)
    age = np.round(18 + 70 * random.beta(1.45, 2.24, rows))
    stature = random.normal(0, 0.04, rows).clip(-0.16, 0.16)
    height = (171 - 10 * female) * (1 + stature)

    # Filtration holds through early adulthood, and then declines steadily.
    years_of_decline = 6 * np.logaddexp(0, (age - 28) / 6)
    filtration = (106.3 - 7.9 * female) * (1 - 0.00655 * years_of_decline) * _spread(random, 0.085, rows)

    # A marker's level is its production over its clearance, of which only a part is by filtration.
    muscle = (1 - 0.19 * female) * (1 + stature) * _spread(random, 0.155, rows)
    creatinine = 143.5 * muscle / (filtration + 60)
    cystatin = 102 * (1 - 0.07 * female) * _spread(random, 0.11, rows) / (filtration + 21)

    measured = filtration + random.normal(0, 13.5, rows)
    return pd.DataFrame(
        {
            "age": age,
            "female": female,
            "SCR": creatinine.round(2),
            "SCYS": cystatin.round(2),
            "height": height.round(),
            "gfr": measured.clip(15, None).round(1),
        }
    )


def ett_cohort(rows: int, seed: int) -> pd.DataFrame:
    """Children under 13 given a tracheal tube, like those of Kim et al. (2023).

    Columns: `age` (years), `height` (cm), `weight` (kg), and the tube's inner `diameter` (mm) and
    insertion `depth` (cm), both in steps of a half.
    """
    random = _generator(rows, seed)
    age = 0.003 + 12.986 * random.beta(0.548, 1.03, rows)

    # Growth is a spurt of infancy that dies away, on top of the slow growth of childhood.
    infancy = 1 - np.exp(-1.6 * age)
    height = (51.5 + 21.5 * infancy + 7.6 * age - 0.105 * age**2) * _spread(random, 0.052, rows)
    body_mass_index = 13.2 + 2.7 * (1 - np.exp(-4 * age)) + 0.037 * np.maximum(age - 3, 0) ** 2.1
    weight = body_mass_index * _spread(random, 0.09 + 0.011 * age, rows) * (height / 100) ** 2

    # The airway follows body size and maturity. A cuff, commoner in older children, takes up room in it.
    airway = random.normal(0, 1, rows)
    cuffed = random.random(rows) < 0.2 + 0.038 * age
    bore = 2.15 + 0.0242 * height + 0.86 * np.tanh(age / 3) - 0.5 * cuffed
    diameter = bore * (1 + 0.05 * airway)
    trachea = 5.05 + 0.0903 * height + 0.45 * np.tanh(age / 3)
    depth = trachea * (1 + 0.017 * airway + random.normal(0, 0.067, rows))
    return pd.DataFrame(
        {
            "age": age.round(3),
            "height": height.round(1),
            "weight": weight.round(1),
            "diameter": np.round(2 * diameter).clip(6, 16) / 2,
            "depth": np.round(2 * depth) / 2,
        }
    )


def _generator(rows: int, seed: int) -> np.random.Generator:
    check_count("rows", rows, 1)
    check_count("seed", seed, 0)
    return np.random.default_rng(seed)


def _spread(random: np.random.Generator, deviation: float | np.ndarray, rows: int) -> np.ndarray:
    """A factor around 1 for the differences between people."""
    return np.exp(deviation * random.normal(0, 1, rows).clip(-4, 4))
