"""Time MIIC: against the R package's recorded CPU times, on a large table, and on two threads.

python benchmarks/miic.py [--shared FOLDER] [--columns 100] [--rows 10000]
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import SHARED
from timing import timed

from causym.core.usage import peak_megabytes
from causym.discovery.miic import miic, warm_up
from causym.graph import Graph

WIDE = 20
SHAPES = (lambda v: v, np.tanh, lambda v: np.sin(2 * v), np.abs, np.square)


def random_table(columns: int, rows: int, seed: int = 0) -> pd.DataFrame:
    """A random DAG with about 1.25 edges per node and at most 3 parents, non-linear and with mixed noise."""
    rng = np.random.default_rng(seed)
    noises = (rng.normal, rng.laplace, rng.uniform)
    values = np.empty((columns, rows))
    for child in range(columns):
        noise = noises[rng.integers(len(noises))](size=rows)
        total = 0.5 * noise / noise.std()
        for parent in rng.permutation(child)[: rng.binomial(3, 1.25 / 3)]:
            effect = SHAPES[rng.integers(len(SHAPES))](values[parent])
            total += rng.choice([-1, 1]) * rng.uniform(0.5, 1) * effect / effect.std()
        values[child] = (total - total.mean()) / total.std()
    return pd.DataFrame(rng.permutation(values).T).add_prefix("V")


def with_wall_time(table: pd.DataFrame, threads: int) -> tuple[Graph, float, float]:
    """The graph, CPU seconds and wall seconds."""
    start = time.perf_counter()
    return *timed(miic, table, threads=threads), time.perf_counter() - start


def beside_records(folder: Path) -> pd.DataFrame:
    """For each recorded table: our time, the R package's, and how far the two graphs agree."""
    rows = {}
    for path in sorted((folder / "graphs").glob("*.json")):
        record = json.loads(path.read_text())
        if run := record["runs"].get("paper"):
            table = pd.read_csv(folder / record["data"])
            graph, seconds = timed(miic, table)
            pairs = {frozenset((pair["x"], pair["y"])) for pair in run["pairs"] if pair["connected"]}
            rows[path.stem] = {
                "columns": table.shape[1],
                "ours": seconds,
                "recorded": run["cpu_seconds"],
                "our edges": len(graph.skeleton),
                "its edges": len(pairs),
                "shared": len(pairs & graph.skeleton),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def compare_with_records(folder: Path) -> None:
    times = beside_records(folder)
    widths = times.pop("columns")
    times.loc[f"sum, {WIDE} columns or more"] = times[widths >= WIDE].sum()
    print("CPU seconds on one thread, with the paper's settings (recorded on another machine)")
    print(times.assign(ratio=times.ours / times.recorded).round(3).to_string(index_names=False))


def time_large_table(columns: int, rows: int) -> None:
    table = random_table(columns, rows)
    graph, cpu, wall = with_wall_time(table, 1)
    print(f"{columns} columns x {rows} rows, {len(graph.skeleton)} edges found")
    print(f"  1 thread:  {wall:.2f} s, {cpu:.2f} CPU s, peak memory of the process {peak_megabytes():.0f} MB")
    threaded, cpu, threaded_wall = with_wall_time(table, 2)
    print(f"  2 threads: {threaded_wall:.2f} s, {cpu:.2f} CPU s, {wall / threaded_wall:.2f} times as fast")
    print(f"  same graph: {threaded == graph}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time MIIC.")
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--rows", type=int, default=10_000)
    arguments = parser.parse_args()

    print(f"Loading or compiling the kernels: {timed(warm_up)[1]:.2f} CPU s\n")
    if (folder := arguments.shared / "reference" / "miic").is_dir():
        compare_with_records(folder)
    else:
        print(f"No recorded times in {folder}: give their folder with --shared")
    print()
    time_large_table(arguments.columns, arguments.rows)


if __name__ == "__main__":
    main()
