"""Accuracy, time and memory of DASR-HE on the clinical tasks of the default config.

python benchmarks/encrypted.py [TASK ...] [--encrypted-seeds 1] [--rows]

The baselines are the RMSE published for DASR-HE, and plaintext DASR under the paper's rule. Seeds beyond the
encrypted ones run the same search on summaries in the clear, and each encrypted run is compared with that.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from timing import timed

from causym.bench.clinical.splits import task_table
from causym.bench.clinical.tasks import Task
from causym.bench.plan import load_plan
from causym.core.errors import UnavailableError
from causym.encrypted import DASRHERegressor
from causym.encrypted.forms import list_candidates
from causym.encrypted.key_holder import equation
from causym.encrypted.owner import split_rows
from causym.encrypted.pooled.plaintext import in_the_clear
from causym.encrypted.pooled.search import pooled_search
from causym.formula import Formula
from causym.formula.piecewise import Piecewise
from causym.regression.dasr import DASRRegressor, warm_up

SEEDS = 5
PUBLISHED = {"ett_diameter": 0.381, "ett_depth": 1.034}


def costs(model: DASRHERegressor) -> str:
    return (
        "{cpu_seconds:.1f} CPU s, {peak_megabytes:.0f} MB, {traffic_megabytes:,.0f} MB of traffic, "
        "{rounds} rounds, {comparisons:,} comparisons, {unresolved_candidates} of {candidates} unresolved"
    ).format(**model.details_)


def measure(task: Task, table: pd.DataFrame, encrypted_seeds: int, rows_mode: bool) -> None:
    inputs, target = table.drop(columns=task.target), table[task.target]

    def rmse(found: Formula | Piecewise) -> float:
        return float(np.sqrt(np.mean((found.evaluate(table) - target) ** 2)))

    plain = DASRRegressor(task.offered["bases"], task.offered["strata"], selection="training")
    seconds = timed(plain.fit, inputs, target)[1]
    print(f"{task.id}: plaintext DASR has RMSE {rmse(plain.formula_):.4f} in {seconds:.1f} CPU s")

    models = [
        DASRHERegressor(**task.offered, seed=seed).fit(inputs, target) for seed in range(encrypted_seeds)
    ]
    study = models[0].study_
    trees, clear = (
        list_candidates(study, task.offered["bases"], ()),
        in_the_clear(split_rows(table, study), study),
    )
    found = [equation(pooled_search(trees, *clear, seed=seed), study) for seed in range(SEEDS)]
    for seed, model in enumerate(models):
        same = "the same as" if str(model.formula_) == str(found[seed]) else "NOT the same as"
        print(f"  seed {seed}: {model.details_['form']}, {same} in the clear; {costs(model)}")
        found[seed] = model.formula_
    errors = [rmse(each) for each in found]
    median = np.median(errors)
    published = f", {median / PUBLISHED[task.id] - 1:+.2%} on the published" if task.id in PUBLISHED else ""
    print(f"  RMSE {' '.join(f'{error:.4f}' for error in errors)}")
    print(
        f"  median {median:.4f}: {median / rmse(plain.formula_) - 1:+.2%} on plaintext DASR{published}",
        flush=True,
    )

    if rows_mode:
        form = models[0].details_["form"]
        model = DASRHERegressor(**task.offered, mode="rows", candidates=[form], max_rows=8192).fit(
            inputs, target
        )
        print(
            f"  rows mode, {model.details_['rows']:,} rows: {model.formula_}, RMSE {rmse(model.formula_):.4f}"
        )
        print(f"    {costs(model)}; forecast {model.details_['forecast_seconds']:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="*", default=["ett_diameter", "ett_depth", "gfr"])
    parser.add_argument("--encrypted-seeds", type=int, default=1, choices=range(1, SEEDS + 1))
    parser.add_argument("--rows", action="store_true", help="also fit each winner's form in rows mode")
    options = parser.parse_args()
    tasks = load_plan({}, Path()).tasks
    warm_up()
    for name in options.tasks:
        try:
            table = task_table({"task": name, "source": tasks[name].data.settings}).dropna()
        except UnavailableError as error:
            print(f"{name}: {error}")
            continue
        with threadpool_limits(1):
            measure(tasks[name], table, options.encrypted_seeds, options.rows)


if __name__ == "__main__":
    main()
