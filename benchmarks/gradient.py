"""GOLEM, NOTEARS and GraN-DAG beside gCastle's on Symprod Simpson: CPU seconds on one thread, and quality.

python benchmarks/gradient.py --gcastle-python PATH [--rows 100 1000 10000] [--seeds 10] [--keep FOLDER]

gCastle takes about half an hour in all. With `--keep`, its results are stored and used again.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from inputs import SYMPROD
from threadpoolctl import threadpool_limits
from timing import median_timed, run_program

from causym.data.tables import write_table
from causym.discovery.gradient import golem, grandag, notears
from causym.discovery.gradient.compiled import Floats
from causym.graph import Graph
from causym.scores.graph import graph_scores

HERE = Path(__file__).parent


def golem_outcome(values: Floats, seed: int, steps: int) -> tuple[float, float]:
    model = golem.Golem(values, lambda_1=0.02, lambda_2=5.0, equal_variances=True)
    model.train(learning_rate=1e-3, num_iter=steps)
    return model.evaluate()


def notears_outcome(values: Floats, seed: int, steps: int) -> tuple[float, float]:
    model = notears.Notears(values, [10], lambda1=0.01, lambda2=0.01)
    start = model.random_parameters(np.random.default_rng(seed))
    return model.evaluate(model.train(start, max_iter=steps, h_tol=1e-8, rho_max=1e16))


def grandag_outcome(values: Floats, seed: int, steps: int) -> tuple[float, float]:
    model, rng = grandag.GranDag(values, [10, 10], sigmoid=False, batch_size=64), np.random.default_rng(seed)
    model.randomise(rng)
    model.train(model.draw_batches(steps, rng), grandag.Schedule())
    return model.evaluate(model.training)


class Method(NamedTuple):
    discover: Callable[..., Graph]
    outcome: Callable[[Floats, int, int], tuple[float, float]]  # the same fit's objective and cyclicity
    steps_option: str
    default_steps: int


METHODS = {
    "golem": Method(golem.golem, golem_outcome, "num_iter", 100_000),
    "notears_nonlinear": Method(notears.notears_nonlinear, notears_outcome, "max_iter", 100),
    "grandag": Method(grandag.grandag, grandag_outcome, "iterations", 10_000),
}


def compare(
    method: str, rows: int, seed: int, python: Sequence[str], folder: Path, steps: int | None = None
) -> pd.DataFrame:
    """A row of measures for each engine, on the same table and with the same limit on steps."""
    discover, outcome, steps_option, default_steps = METHODS[method]
    steps = steps or default_steps
    table = SYMPROD.sample(rows, seed)
    record = folder / f"{method}_{rows}_{seed}_{steps}.json"
    if not record.exists():
        write_table(table, path := folder / f"symprod_{rows}_{seed}.csv")
        record.write_text(run_program([*python, HERE / "gradient_peer.py", method, path, seed, steps]))
    theirs = json.loads(record.read_text())
    pairs = set(map(tuple, theirs.pop("pairs")))
    their_graph = Graph.from_matrix(table.columns, [[(a, b) in pairs for b in table] for a in table])

    graph, seconds = median_timed(discover, table, seed=seed, **{steps_option: steps})  # the first compiles
    ours = {"seconds": seconds}
    ours["objective"], ours["cyclicity"] = outcome(table.to_numpy(), seed, steps)
    for measures, found in ((ours, graph), (theirs, their_graph)):
        scores = graph_scores(found, SYMPROD.graph)
        measures.update({name: scores[name] for name in ("skeleton_f1", "directed_f1")})
    return pd.DataFrame([ours, theirs], index=["causym", "gCastle"])


def report(options: argparse.Namespace, folder: Path) -> None:
    for method in options.methods:
        for rows in options.rows:
            ours, theirs = compare(method, rows, 0, options.gcastle_python, folder)["seconds"]
            print(
                f"{method}, {rows} rows: {ours:.3f} s, gCastle {theirs:.1f} s, {theirs / ours:.0f}x",
                flush=True,
            )
        seeds = range(options.seeds)
        if not seeds:
            continue
        runs = pd.concat(compare(method, options.seed_rows, s, options.gcastle_python, folder) for s in seeds)
        ours, theirs = (runs.loc[[engine]].reset_index(drop=True) for engine in ("causym", "gCastle"))
        print(f"{method}, {options.seed_rows} rows, mean ± standard error over {options.seeds} seeds:")
        for name in runs:
            columns = {"causym": ours[name], "gCastle": theirs[name], "difference": ours[name] - theirs[name]}
            print(
                f"  {name:12}",
                *(f"{key} {x.mean():.5g} ± {x.sem():.2g}" for key, x in columns.items()),
                sep="  ",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--gcastle-python", nargs=1, required=True, help="an interpreter that has gCastle and torch"
    )
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--rows", nargs="*", type=int, default=[100, 1000, 10_000], help="sizes to time")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seed-rows", type=int, default=1000, help="the size at which quality is compared")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        report(options, options.keep or Path(scratch))


if __name__ == "__main__":
    main()
