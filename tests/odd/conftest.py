"""Tables that break neighbouring tools. Each is the clean chain x -> y -> z with one oddity."""

import numpy as np
import pandas as pd
import pytest

NAMES = ["E", "I", "N", "S", "lambda", "gamma", "range 1", "2020", "a-b", "größe", "<b>", "$x_1$"]


def chain(rows=200, seed=0):
    """y = 2x + 1 and z = 5 - 1.5y, each with uniform noise of standard deviation 0.29."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 3, rows)
    y = 2 * x + 1 + rng.uniform(-0.5, 0.5, rows)
    return pd.DataFrame({"x": x, "y": y, "z": 5 - 1.5 * y + rng.uniform(-0.5, 0.5, rows)})


def wide(table, rng):
    return table.head(5).assign(**{f"odd{index}": rng.normal(size=5) for index in range(7)})


# The odd column is always named "odd", so that a test can look for it in a message.
ODDITIES = {
    "collinear": lambda t, rng: t.assign(odd=3 * t.x - 2),
    "sum of two": lambda t, rng: t.assign(odd=t.x + t.z),
    "nearly collinear": lambda t, rng: t.assign(odd=3 * t.x - 2 + 1e-9 * rng.normal(size=len(t))),
    "duplicate": lambda t, rng: t.assign(odd=t.x),
    "constant": lambda t, rng: t.assign(odd=0.1),
    "all missing": lambda t, rng: t.assign(odd=np.nan),
    "one column": lambda t, rng: t[["x"]].rename(columns={"x": "odd"}),
    "fewer rows than columns": wide,
    "infinite": lambda t, rng: t.assign(odd=np.r_[np.inf, -np.inf, rng.normal(size=len(t) - 2)]),
    "scales": lambda t, rng: t.assign(x=t.x * 1e-9, y=t.y * 1e12),
    "true or false": lambda t, rng: t.assign(odd=rng.random(len(t)) < 0.5),
    "text": lambda t, rng: t.assign(odd=rng.choice(["low", "mid", "high"], len(t))),
    "500 levels": lambda t, rng: chain(1500).assign(odd=[f"c{i % 500}" for i in rng.permutation(1500)]),
    "text id": lambda t, rng: t.assign(odd=[f"P{index:04}" for index in range(len(t))]),
    "row number": lambda t, rng: t.assign(odd=np.arange(1, len(t) + 1)),
    "date": lambda t, rng: t.assign(odd=pd.date_range("2020-01-01", periods=len(t))),
}


@pytest.fixture(scope="session")
def clean():
    """The function that draws the clean chain."""
    return chain


@pytest.fixture(scope="session")
def odd_table():
    """The function from the name of an oddity to its table."""
    return lambda oddity, rows=200: ODDITIES[oddity](chain(rows), np.random.default_rng(1))


@pytest.fixture(params=list(ODDITIES))
def oddity(request):
    return request.param


@pytest.fixture(scope="session")
def odd_names():
    return list(NAMES)
