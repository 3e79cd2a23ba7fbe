"""CPU seconds of each feature through the library, the command line and the workflow, start-up included.

python benchmarks/interfaces.py [FEATURE ...]

Every run is a new process on one thread, in a temporary folder, with its children counted and the numba code
already compiled. "Call" is the part of the library's run after its imports and the reading of its input.
The workflow makes one cell, which it also scores; "Method" is the part of that which it records as the
method's.
"""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from inputs import ROOT
from timing import chosen_features, markdown, rounded, run_program, timed

import causym
from causym.bench.records import read_record
from causym.data.cohorts import ett_cohort
from causym.scm.random_models import random_model
from causym.scm.written import written_model

SEED = 8000
MODEL = written_model(random_model(SEED, 7))
TARGET = max(MODEL.equations, key=lambda name: len(MODEL.equations[name].variables))
BASE = "age/4 + 4"
LIMITS = {"age": [0.001, 18], "height": [25, 210], "diameter": [0, 12]}

LIBRARY = """\
import sys
sys.path.append({benchmarks!r})
from timing import timed
from causym.data.reading import read_user_table
{setup}
print(timed(lambda: {call})[1])
"""
READ = "table = read_user_table('table.csv')"


def tubes(rows: int, seed: int) -> pd.DataFrame:
    return ett_cohort(rows, seed)[list(LIMITS)]


class Feature(NamedTuple):
    rows: int
    setup: str
    call: str
    command: str = ""
    method: Mapping[str, Any] | None = None  # in the workflow
    target: str = ""  # of a clinical task, in place of a data set
    draw: Callable[[int, int], pd.DataFrame] = MODEL.sample


def discovery(method: str) -> Feature:
    return Feature(
        1000,
        f"from causym import discover; import causym.discovery.{method}; {READ}",
        f"discover(table, {method!r})",
        f"discover table.csv --method {method}",
        {"discovery": method},
    )


def regression(rows: int, module: str, estimator: str, target: str, **rest: Any) -> Feature:
    setup = f"from {module} import {estimator.partition('(')[0]}; {READ}; y = table.pop({target!r})"
    return Feature(rows, setup, f"{estimator}.fit(table, y)", target=target, **rest)


FEATURES = {
    "miic": discovery("miic"),
    "equations": discovery("equations"),
    "symbolic": regression(1000, "causym", "SymbolicRegressor()", TARGET, method={"regressor": "symbolic"}),
    "fit": Feature(
        1000,
        f"from causym import fit; {READ}",
        "fit(table).save('fitted.json')",
        "fit table.csv -o fitted.json",
        {"model": "scm"},
    ),
    "sample": Feature(
        100_000,
        "from causym import load; model = load('model.json')",
        "model.sample({rows})",
        "sample model.json -n {rows} -o sample.csv",
    ),
    "dasr": regression(
        5000,
        "causym",
        f"DASRRegressor({BASE!r})",
        "diameter",
        command=f"dasr table.csv --target diameter --base '{BASE}'",
        method={"regressor": "dasr"},
        draw=tubes,
    ),
    "he": regression(
        5000,
        "causym.encrypted",
        f"DASRHERegressor({BASE!r}, limits=study['limits'])",
        "diameter",
        command=f"he local table.csv --study study.json --base '{BASE}'",
        method={"regressor": "dasr_he"},
        draw=tubes,
    ),
    "cart": Feature(
        1000,
        f"from causym.synthesis.cart import cart; {READ}",
        "cart(table, {rows})",
        method={"synthesiser": "cart"},
    ),
    "sinkhorn": Feature(
        2000,
        f"from causym import sinkhorn; {READ}",
        "sinkhorn(table[:{rows} // 2], table[{rows} // 2:])",
    ),
    "reading": Feature(100_000, "", "read_user_table('table.csv')"),
}


def library(feature: Feature, rows: int, folder: Path) -> list[float]:
    call = feature.call.format(rows=rows)
    setup = f"study = dict(limits={LIMITS}); {feature.setup}"
    code = LIBRARY.format(benchmarks=str(ROOT / "benchmarks"), setup=setup, call=call)
    printed, seconds = timed(run_program, [sys.executable, "-c", code], folder)
    return [seconds, float(printed)]


def command_line(feature: Feature, rows: int, folder: Path) -> list[float | None]:
    if not feature.command:
        return [None]
    words = shlex.split(feature.command.format(rows=rows))
    return [timed(run_program, [sys.executable, "-m", "causym", *words], folder)[1]]


def workflow_config(feature: Feature, rows: int) -> dict[str, Any]:
    if feature.target:
        task = {"file": "table.csv", "target": feature.target, "columns": list(feature.draw(10, SEED))}
        task["columns"].remove(feature.target)
        if feature.draw is tubes:
            task |= {"bases": [BASE], "limits": LIMITS}
        source, grid = {"tasks": {"timed": task}}, {"tasks": ["timed"], "protocols": ["paper"]}
    else:
        source = {"datasets": {"timed": {"random_dag": {"columns": len(MODEL.graph.nodes), "seed": SEED}}}}
        grid = {"datasets": ["timed"], "sizes": [rows], "iterations": 1}
    experiments = {"timed": {**grid, "methods": ["timed"]}}
    return {"name": "timed", **source, "methods": {"timed": feature.method}, "experiments": experiments}


def workflow(feature: Feature, rows: int, folder: Path) -> list[float | None]:
    if not feature.method:
        return [None, None]
    (folder / "timed.json").write_text(json.dumps(workflow_config(feature, rows)))
    run_program([sys.executable, "-m", "causym", "init", "."], folder)
    command = [sys.executable, "-m", "snakemake", "cells", "--cores", 1, "--configfile", "timed.json"]
    seconds = timed(run_program, command, folder)[1]
    (cell,) = folder.glob("results/timed/cells/*/*/*/timed")
    (row,) = read_record(cell)["rows"]
    if row["status"] != "ok":  # Snakemake succeeds all the same
        raise ChildProcessError(f"the cell is {row['status']}: {row['reason']}")
    return [seconds, row["cpu_seconds"]]


def measure(name: str, rows: int, warm_up: bool) -> list[str]:
    feature = FEATURES[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if name == "sample":
            causym.fit(MODEL.sample(1000, SEED), MODEL.graph).save(folder / "model.json")
        else:
            feature.draw(rows, SEED).to_csv(folder / "table.csv", index=False)
        (folder / "study.json").write_text(json.dumps({"version": 1, "target": "diameter", "limits": LIMITS}))
        if warm_up:
            library(feature, rows, folder)
        seconds = [each for run in (library, command_line, workflow) for each in run(feature, rows, folder)]
    return [name, f"{rows:,}", *("" if each is None else rounded(each) for each in seconds)]


def main() -> None:
    rows = []
    for name in chosen_features(__doc__, FEATURES):
        # The encrypted search compiles nothing, and is too long to run for nothing.
        rows.append(measure(name, FEATURES[name].rows, warm_up=name != "he"))
        rows.append(measure(name, 10 * FEATURES[name].rows, warm_up=False))
    print(markdown(["Feature", "Rows", "Library", "Call", "Command line", "Workflow", "Method"], rows))


if __name__ == "__main__":
    main()
