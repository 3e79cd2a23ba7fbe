"""Time DASR on simulated cohorts, beside the authors' method on a sample of its candidates.

python benchmarks/dasr.py [--sample 20]

The baseline follows the paper and its code: candidates deduplicated only by sorting operands, one random
start, SciPy's BFGS with finite differences on all rows, and a power that is a Python call for each element.
Its time is projected from the sample to all candidates.
"""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from timing import cpu_seconds, timed

from causym.data.cohorts import ett_cohort, gfr_cohort
from causym.formula.strata import Strata
from causym.regression.dasr import DASRRegressor, warm_up
from causym.regression.dasr.candidates import paper_candidates
from causym.regression.dasr.kexpression import ARITHMETIC, Tree, evaluate, read_base

TUBE = ("age", "height", "weight")
GFR_STRATA = ("female", "SCR <= 0.9 - 0.2*female", "SCYS <= 0.8")
AUTHORS = {**ARITHMETIC, "^": np.vectorize(lambda a, b: a**b if a > 0 else -(abs(a) ** b), otypes=[float])}


class Task(NamedTuple):
    name: str
    target: str
    rows: int
    features: Sequence[str]
    bases: Sequence[str]
    strata: Sequence[str] = ()

    def cohort(self, rows: int) -> pd.DataFrame:
        return (gfr_cohort if self.target == "gfr" else ett_cohort)(rows, 0)


TASKS = (
    Task("diameter", "diameter", 29_570, TUBE, ["age/4 + 4", "height/30 + 2", "weight/10 + 3.5"]),
    Task("depth", "depth", 29_570, TUBE, ["age/2 + 12", "height*0.1 + 4"]),
    Task("GFR, 9 symbols", "gfr", 98, ["age", "SCR"], ["(141 * SCR^-1.209) * 0.993^age"], GFR_STRATA[:2]),
    Task(
        "GFR, 13 symbols",
        "gfr",
        400,
        ["age", "SCR", "SCYS", "height"],
        ["SCR^-0.601 * ((135 * SCYS^-0.711) * 0.995^age)"],
        GFR_STRATA,
    ),
)


def our_seconds(task: Task, rows: int, selection: str) -> float:
    cohort = task.cohort(rows)
    model = DASRRegressor(task.bases, task.strata, selection, features=task.features)
    return timed(model.fit, cohort.drop(columns=task.target), cohort[task.target])[1]


def fit_as_the_authors(tree: Tree, table: pd.DataFrame, target: str, random: np.random.Generator) -> None:
    columns = {name: column.to_numpy(float) for name, column in table.items()}

    def loss(constants: np.ndarray) -> float:
        try:
            return np.mean((evaluate(tree, constants, columns, AUTHORS) - columns[target]) ** 2)
        except ArithmeticError:
            return np.inf

    minimize(loss, random.integers(1, 31, len(tree.constants)) / 10, method="BFGS")


def authors_seconds(task: Task, sample: int) -> float:
    cohort, random = task.cohort(task.rows), np.random.default_rng(0)
    tables = [
        cohort.iloc[stratum.rows] for stratum in Strata(task.strata).divide(cohort) if len(stratum.rows)
    ]
    candidates = paper_candidates([read_base(base) for base in task.bases], task.features)
    start = cpu_seconds()
    for index in random.choice(len(candidates), sample, replace=False):
        for table in tables:
            fit_as_the_authors(candidates[index].tree, table, task.target, random)
    return (cpu_seconds() - start) * len(candidates) / sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=20, help="candidates on which to time the baseline")
    sample = parser.parse_args().sample
    warm_up()
    print("CPU seconds on one thread; in brackets, with ten times the rows")
    print(f"{'task':16} {'rows':>6} {'training':>15} {'held_out':>15} {'authors, projected':>19}")
    for task in TASKS:
        ours = [
            f"{our_seconds(task, task.rows, rule):.2f} ({our_seconds(task, 10 * task.rows, rule):.2f})"
            for rule in ("training", "held_out")
        ]
        baseline = authors_seconds(task, sample)
        print(f"{task.name:16} {task.rows:6} {ours[0]:>15} {ours[1]:>15} {baseline:19.0f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), np.errstate(all="ignore"):
        main()
