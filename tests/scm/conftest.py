import numpy as np
import pandas as pd
import pytest
from scipy import special

import causym


@pytest.fixture(scope="session")
def mixed():
    """A table with a column of each type, and its true edges."""
    rng, n = np.random.default_rng(0), 3000
    site = rng.choice(["north", "south", "west"], n, p=[0.5, 0.3, 0.2])
    age = rng.integers(20, 70, n)
    treated = rng.random(n) < special.expit((age - 45) / 10)
    level = 10 + 0.2 * age + 3 * treated - 2 * (site == "south") + rng.normal(size=n) * age / 45
    table = pd.DataFrame({"site": site, "age": age, "treated": treated, "level": level})
    table["visits"] = rng.poisson(0.2 + 2 * treated).astype("int32")
    table["cost"] = np.maximum(level - 20 + rng.normal(size=n), 0).astype("float32")
    table["grade"] = pd.cut(level + rng.logistic(size=n), [-99, 18, 22, 99], labels=["low", "mid", "high"])
    edges = [("age", "treated"), ("age", "level"), ("treated", "level"), ("site", "level")]
    return table, [*edges, ("treated", "visits"), ("level", "cost"), ("level", "grade")]


@pytest.fixture(scope="session")
def mixed_model(mixed):
    table, edges = mixed
    return causym.fit(table, edges)
