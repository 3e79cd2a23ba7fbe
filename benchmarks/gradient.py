"""GOLEM, NOTEARS and GraN-DAG beside gCastle's on Symprod Simpson: CPU seconds on one thread, and quality.

python benchmarks/gradient.py --gcastle-python PATH [--rows 100 1000 10000] [--seeds 10] [--keep FOLDER]

gCastle takes about half an hour in all. With `--keep`, its results are stored and used again.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from causym.data.tables import write_table
from causym.discovery.gradient import golem, grandag, notears
from causym.discovery.gradient.compiled import Floats
from causym.graph import Graph
from causym.scm.written import written_model
from causym.scores.graph import graph_scores

HERE = Path(__file__).parent
SYMPROD = written_model(
    yaml.safe_load((HERE.parent / "config/config.yaml").read_text())["datasets"]["symprod"]
)


def golem_outcome(values: Floats, seed: int) -> tuple[float, float]:
    model = golem.Golem(values, lambda_1=0.02, lambda_2=5.0, equal_variances=True)
    model.train(learning_rate=1e-3, num_iter=100_000)
    return model.evaluate()


def notears_outcome(values: Floats, seed: int) -> tuple[float, float]:
    model = notears.Notears(values, [10], lambda1=0.01, lambda2=0.01)
    start = model.random_parameters(np.random.default_rng(seed))
    return model.evaluate(model.train(start, max_iter=100, h_tol=1e-8, rho_max=1e16))


def grandag_outcome(values: Floats, seed: int) -> tuple[float, float]:
    model, rng = grandag.GranDag(values, [10, 10], sigmoid=False, batch_size=64), np.random.default_rng(seed)
    model.randomise(rng)
    model.train(model.draw_batches(10_000, rng), grandag.Schedule())
    return model.evaluate(model.training)


# The public function, and the same fit's final objective and cyclicity.
METHODS = {
    "golem": (golem.golem, golem_outcome),
    "notears_nonlinear": (notears.notears_nonlinear, notears_outcome),
    "grandag": (grandag.grandag, grandag_outcome),
}


def compare(method: str, rows: int, seed: int, python: str, folder: Path) -> pd.DataFrame:
    """A row of measures for each engine, on the same table."""
    table = SYMPROD.sample(rows, seed)
    record = folder / f"{method}_{rows}_{seed}.json"
    if not record.exists():
        write_table(table, path := folder / f"symprod_{rows}_{seed}.csv")
        command = [python, HERE / "gradient_peer.py", method, path, str(seed)]
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | one_thread)
        if done.returncode:
            raise SystemExit(f"gCastle failed:\n{done.stderr[-2000:]}")
        record.write_text(done.stdout)
    theirs = json.loads(record.read_text())
    pairs = set(map(tuple, theirs.pop("pairs")))
    their_graph = Graph.from_matrix(table.columns, [[(a, b) in pairs for b in table] for a in table])

    discover, outcome = METHODS[method]
    start = time.process_time()
    graph = discover(table, seed=seed)
    ours = {"seconds": time.process_time() - start}
    ours["objective"], ours["cyclicity"] = outcome(table.to_numpy(), seed)
    for measures, found in ((ours, graph), (theirs, their_graph)):
        scores = graph_scores(found, SYMPROD.graph)
        measures.update({name: scores[name] for name in ("skeleton_f1", "directed_f1")})
    return pd.DataFrame([ours, theirs], index=["causym", "gCastle"])


def report(options: argparse.Namespace, folder: Path) -> None:
    for method in options.methods:
        METHODS[method][0](SYMPROD.sample(20, 0))  # compile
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
    parser.add_argument("--gcastle-python", required=True, help="an interpreter that has gCastle and torch")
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
