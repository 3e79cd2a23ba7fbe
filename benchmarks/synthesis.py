"""Time the synthesisers on Symprod Simpson, beside scikit-learn's forest and recorded times of synthpop.

python benchmarks/synthesis.py [--rows 100 1000 10000]
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from inputs import SYMPROD
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits
from timing import timed

from causym.discovery.miic import miic
from causym.scores.sinkhorn import SinkhornReference
from causym.synthesis.cart import cart
from causym.synthesis.forest import Forest
from causym.synthesis.marginals import independent, uniform
from causym.synthesis.miic_sdg import miic_sdg, warm_up

# CPU seconds of synthpop 1.9-2 with its defaults on Symprod, on one core of a 2.6 GHz Xeon.
SYNTHPOP_SECONDS = {1000: 0.13, 5000: 1.0, 10_000: 3.2}
TREES = 500
SCORED_ROWS = 2000


def symprod(rows: int, seed: int) -> pd.DataFrame:
    return SYMPROD.sample(rows, seed)


def chain(rows: int, seed: int) -> pd.DataFrame:
    """Ten columns with one parent each, so that MIIC-SDG needs no forest."""
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 10)).cumsum(axis=1)).add_prefix("V")


def time_synthesisers(make: Callable[[int, int], pd.DataFrame], sizes: list[int]) -> None:
    reference = SinkhornReference(make(SCORED_ROWS, 1))
    seconds: dict[int, dict[str, float]] = {}
    divergences: dict[int, dict[str, float]] = {}
    for rows in sizes:
        table = make(rows, 0)
        seconds[rows], divergences[rows] = {}, {}
        for method in (uniform, independent, cart, miic_sdg):
            sample, seconds[rows][method.__name__] = timed(method, table, rows)
            divergences[rows][method.__name__] = reference.divergence(sample.head(SCORED_ROWS))
        seconds[rows]["of which MIIC"] = timed(miic, table, consistent="no", latent="orientation")[1]
        if make is symprod:
            seconds[rows]["synthpop (recorded)"] = SYNTHPOP_SECONDS.get(rows, np.nan)
        divergences[rows]["training rows"] = reference.divergence(table.head(SCORED_ROWS))
    for title, results in (("CPU seconds", seconds), ("Sinkhorn divergence from fresh rows", divergences)):
        print(f"{make.__name__}: {title}\n{pd.DataFrame(results).T.round(3).to_string()}\n")


def compare_forests(rows: int) -> list[tuple[float, float]]:
    """The CPU seconds and the RMSE on fresh rows of our forest, then of scikit-learn's, for X2 of Symprod."""
    parents = ["X0", "X1", "Z2"]
    train, test = symprod(rows, 0), symprod(rows, 1)
    data = train[parents].to_numpy(), train["X2"].to_numpy(), test[parents].to_numpy()
    ours = Forest(TREES, "out_of_bag", 1, np.random.default_rng(0))
    runs = (timed(predict, *data) for predict in (ours.predict, peer_forest))
    return [(seconds, np.sqrt(np.mean((guess - test["X2"]) ** 2))) for guess, seconds in runs]


def time_forest(sizes: list[int]) -> None:
    print(f"One forest of {TREES} trees for X2 of symprod: CPU seconds (error on fresh rows)")
    for rows in sizes:
        ours, theirs = (f"{seconds:.2f} ({error:.3f})" for seconds, error in compare_forests(rows))
        print(f"{rows:>7} rows   ours, with tuning: {ours}   scikit-learn, untuned: {theirs}")


def peer_forest(predictors: np.ndarray, target: np.ndarray, queries: np.ndarray) -> np.ndarray:
    model = RandomForestRegressor(TREES, min_samples_split=6, random_state=0)
    return model.fit(predictors, target).predict(queries)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the synthesisers.")
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000, 10_000])
    sizes = parser.parse_args().rows
    with threadpool_limits(1):
        print(f"Loading or compiling the kernels: {timed(warm_up)[1]:.2f} CPU s\n")
        time_synthesisers(symprod, sizes)
        time_synthesisers(chain, sizes)
        time_forest(sizes)


if __name__ == "__main__":
    main()
