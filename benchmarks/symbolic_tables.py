"""Held-out error on real tables, beside linear regression and gradient boosting.

    python benchmarks/symbolic_tables.py [--rows 500] [--columns 6]

Columns of each table are predicted in turn from all the others. Errors are mean squared errors on the
remaining distinct rows, over the variance of the target there.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits
from timing import timed

from causym.data.catalogue import CATALOGUE
from causym.regression.symbolic import SymbolicRegressor, warm_up

TABLES = ("pv_faults", "light_tunnel", "sachs")
MODELS = {"causym": SymbolicRegressor, "linear": LinearRegression, "boosting": HistGradientBoostingRegressor}


def compare(name, rows, columns, seed):
    table = CATALOGUE[name].load().dropna().drop_duplicates().sample(frac=1, random_state=seed)
    rows = min(rows, len(table) * 3 // 4)
    train, test = table[:rows], table[rows:]
    for target in table.columns[np.unique(np.linspace(0, table.shape[1] - 1, columns).round().astype(int))]:
        row = {"table": name, "target": target}
        for label, model in MODELS.items():
            fitted, seconds = timed(model().fit, train.drop(columns=target), train[target])
            if label == "causym":
                row |= {"cpu_seconds": seconds, "size": fitted.formula_.size}
            error = fitted.predict(test.drop(columns=target)) - test[target]
            row[label] = np.mean(error.to_numpy() ** 2) / test[target].var()
        yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=500, help="training rows, at most 3/4 of a table")
    parser.add_argument("--columns", type=int, default=6, help="targets per table, evenly spaced")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warm_up()
    with threadpool_limits(1):
        results = pd.DataFrame([row for name in TABLES for row in compare(name, **vars(options))])
    print(results.to_string(index=False, float_format="%.3g"), "\n\nMedians:")
    print(results.groupby("table").median(numeric_only=True).to_string(float_format="%.3g"))
    for peer in ("linear", "boosting"):
        ratio = (results["causym"] + 1e-12) / (results[peer] + 1e-12)
        print(
            f"Against {peer}: {(ratio < 1 / 1.1).sum()} better, {(ratio > 1.1).sum()} worse (by over 10%), "
            f"{(ratio > 2).sum()} over twice as bad, of {len(ratio)}"
        )


if __name__ == "__main__":
    main()
