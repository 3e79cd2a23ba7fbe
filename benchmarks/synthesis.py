"""Time the synthesisers on Symprod Simpson, beside scikit-learn's forest and recorded times of synthpop.

python benchmarks/synthesis.py [--rows 100 1000 10000]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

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


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def symprod(rows: int, seed: int) -> pd.DataFrame:
    """Table S1 of the MIIC-SR paper."""
    rng = np.random.default_rng(seed)
    x0, z3 = rng.normal(size=(2, rows))
    z1, z2 = rng.standard_t(3, rows), rng.laplace(size=rows)
    x1 = 2 * np.tanh(2 * x0) + z1 / np.sqrt(10)
    x2, x3 = x0 * x1 / 2 + z2 / np.sqrt(2), np.tanh(1.5 * x0) + np.sqrt(0.3) * z3
    return pd.DataFrame({"X0": x0, "X1": x1, "X2": x2, "X3": x3, "Z1": z1, "Z2": z2, "Z3": z3})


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


def time_forest(sizes: list[int]) -> None:
    print(f"One forest of {TREES} trees for X2 of symprod: CPU seconds (error on fresh rows)")
    parents = ["X0", "X1", "Z2"]
    for rows in sizes:
        train, test = symprod(rows, 0), symprod(rows, 1)
        data = train[parents].to_numpy(), train["X2"].to_numpy(), test[parents].to_numpy()
        ours = Forest(TREES, "out_of_bag", 1, np.random.default_rng(0))
        line = f"{rows:>7} rows"
        for name, predict in (("ours, with tuning", ours.predict), ("scikit-learn, untuned", peer_forest)):
            guess, seconds = timed(predict, *data)
            line += f"   {name}: {seconds:.2f} ({np.sqrt(np.mean((guess - test['X2']) ** 2)):.3f})"
        print(line)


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
