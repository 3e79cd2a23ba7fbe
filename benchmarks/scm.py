"""Accuracy and speed of `causym.fit`, beside least-squares lines on the same graph.

    python benchmarks/scm.py [effects] [symprod] [tunnel] [intervals] [sampling] [wide] [--seed N]

Run it with OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from inputs import SYMPROD, real_system
from timing import timed

import causym
from causym.core.usage import peak_megabytes
from causym.data.catalogue import CATALOGUE
from causym.discovery.equations import warm_up
from causym.scm.random_models import random_model
from causym.scm.written import written_model
from causym.scores.effects import counterfactual_error, effect_error, intervention_error
from causym.scores.formula import same_form


def effects(first: int) -> None:
    rows = []
    for seed in range(first, first + 10):
        truth = written_model(random_model(seed, 10))
        table = truth.sample(1000, seed)
        for name, graph, regressor in (
            ("causym.fit, true graph", truth.graph, "symbolic"),
            ("causym.fit, table alone", None, "symbolic"),
            ("lines, true graph", truth.graph, "linear"),
        ):
            model, seconds = timed(causym.fit, table, graph, regressor=regressor)
            errors = (error(model, truth, table, seed + 1) for error in (effect_error, counterfactual_error))
            rows.append((name, *errors, seconds))
    results = pd.DataFrame(rows, columns=["method", "effect error", "counterfactual error", "CPU s"])
    print("10 random models of 10 columns, 1,000 rows")
    print(results.groupby("method").agg(["mean", "max"]).round(3).to_string())


def symprod(first: int) -> None:
    truth = SYMPROD
    for method in ("equations", "miic"):
        exact = 0
        for seed in range(first, first + 10):
            model = causym.fit(truth.sample(100, seed), discovery=method)
            exact += model.graph == truth.graph and all(
                same_form(model.equations[name], true) for name, true in truth.equations.items()
            )
        print(f"Symprod, 100 rows, graph by {method}: exact graph and equations in {exact} of 10 seeds")


def tunnel(seed: int) -> None:
    table, graph = real_system("light_tunnel")
    groups = CATALOGUE["light_tunnel"].experiments.load().groupby("experiment")
    experiments = [(name.split("_")[0], rows) for name, rows in groups]
    for regressor in ("symbolic", "linear"):
        error = intervention_error(causym.fit(table, graph, regressor=regressor), graph, experiments, seed)
        print(f"light tunnel, true graph, {regressor}: means under real interventions are off by {error:.1%}")


def intervals(first: int) -> None:
    covered = []
    for seed in range(first, first + 15):
        truth = written_model(random_model(seed, 5))
        table = truth.sample(1000, seed)
        model = causym.fit(table, truth.graph)
        for cause in sorted({parent for parent, _ in truth.graph.arrows}):
            high, low = {cause: 1}, {cause: -1}
            true = truth.sample(200_000, do=high).mean() - truth.sample(200_000, do=low).mean()
            found = model.effects(table, high, low, resamples=100).assign(true=true).query("true != 0")
            covered += list(found["true"].between(found["low"], found["high"]))
    print(f"95% intervals, true graph: {np.mean(covered):.0%} of {len(covered)} non-zero effects are covered")


def sampling(seed: int) -> None:
    truth = written_model(random_model(seed, 20))
    model = causym.fit(truth.sample(1000, seed), truth.graph)
    fitted, true = (timed(each.sample, 1_000_000)[1] for each in (model, truth))
    print(f"a million rows of 20 columns: {fitted:.2f} CPU s (from the true model: {true:.2f})")


def wide(seed: int) -> None:
    _, seconds = timed(causym.fit, written_model(random_model(seed, 100)).sample(10_000, seed))
    megabytes = peak_megabytes()
    print(f"100 columns, 10,000 rows, table alone: {seconds:.0f} CPU s, {megabytes:.0f} MB at the peak")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (effects, symprod, tunnel, intervals, sampling, wide)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", causym.ExtrapolationWarning)
    warm_up()
    for name in options.parts:
        parts[name](options.seed)
