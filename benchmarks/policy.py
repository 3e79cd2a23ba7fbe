"""Speed and in-sample tube RMSE of DSR and NGGP: python benchmarks/policy.py [--seeds N]"""

import argparse
from itertools import product

import numpy as np
from timing import timed

from causym.data.catalogue import CATALOGUE
from causym.regression.policy import DSRRegressor, NGGPRegressor, warm_up
from causym.report.clinical.results import published_scores

TARGETS = {"ett_diameter": "airway_tube_size", "ett_depth": "fixed"}
METHODS = {"DSR": DSRRegressor, "NGGP": NGGPRegressor}
FEATURES = ["age_cal", "height", "weight"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    table = CATALOGUE["ett_snuh"].load()[[*FEATURES, *TARGETS.values()]].dropna()
    warm_up()
    for seed, task, method in product(range(options.seeds), TARGETS, METHODS):
        model, seconds = timed(METHODS[method](seed=seed).fit, table[FEATURES], table[TARGETS[task]])
        rmse = np.sqrt(np.mean((model.predict(table) - table[TARGETS[task]]) ** 2))
        theirs = published_scores().rmse[task, method]
        print(
            f"{task} {method} seed {seed}: RMSE {rmse:.4f} (published {theirs}), "
            f"size {model.formula_.size}, {seconds:.1f} CPU s, {model.samples_ / seconds:.0f} samples/s, "
            f"{model.distinct_} distinct",
            flush=True,
        )


if __name__ == "__main__":
    main()
