"""Speed and in-sample tube RMSE of DSR and NGGP: python benchmarks/policy.py SHARED_FOLDER [--seeds N]"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from timing import timed

from causym.regression.policy import DSRRegressor, NGGPRegressor, warm_up

TARGETS = {"ett_diameter": "airway_tube_size", "ett_depth": "fixed"}
METHODS = {"DSR": DSRRegressor, "NGGP": NGGPRegressor}
FEATURES = ["age_cal", "height", "weight"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    table = pd.read_csv(
        options.shared / "data/ett_snuh/data.csv", usecols=[*FEATURES, *TARGETS.values()]
    ).dropna()
    published = pd.read_csv(options.shared / "reference/dasr/published_tables.csv", index_col=[0, 1, 3])
    warm_up()
    for seed, task, method in product(range(options.seeds), TARGETS, METHODS):
        model, seconds = timed(METHODS[method](seed=seed).fit, table[FEATURES], table[TARGETS[task]])
        rmse = np.sqrt(np.mean((model.predict(table) - table[TARGETS[task]]) ** 2))
        theirs = published.value[task, method, "rmse"]
        print(
            f"{task} {method} seed {seed}: RMSE {rmse:.4f} (published {theirs}), "
            f"size {model.formula_.size}, {seconds:.1f} CPU s, {model.samples_ / seconds:.0f} samples/s, "
            f"{model.distinct_} distinct",
            flush=True,
        )


if __name__ == "__main__":
    main()
