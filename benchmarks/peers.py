"""One table of causym beside its peers: CPU seconds on one thread, and the quality of both answers.

python benchmarks/peers.py [FEATURE ...]

Both sides get the same generated tables. Imports and compilation are left out; interfaces.py counts them.
"""

import importlib.util
import json
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import equation_discovery
import gradient
import miic
import numpy as np
import pandas as pd
import symbolic
import synthesis
from inputs import ROOT, SHARED, SYMPROD
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits
from timing import chosen_features, markdown, median_timed, rounded, timed

import causym
from causym.core.environments import Environment
from causym.data.reading import read_user_table
from causym.scm.random_models import random_model
from causym.scm.written import written_model
from causym.scores.effects import effect_error

SEEDS = range(7000, 7003)
# For both engines. GOLEM's and GraN-DAG's defaults would take gCastle minutes.
STEPS = {"golem": 10_000, "grandag": 2000, "notears_nonlinear": 100}


class Row(NamedTuple):
    case: str
    peer: str
    seconds: tuple[float, float] | None  # ours, then the peer's
    quality: str

    def cells(self) -> list[str]:
        if self.seconds is None:
            return [self.case, self.peer, "", "", "", self.quality]
        ours, theirs = self.seconds
        ratio = f"{rounded(theirs / ours)}× faster" if ours <= theirs else f"{rounded(ours / theirs)}× SLOWER"
        return [self.case, self.peer, rounded(ours), rounded(theirs), ratio, self.quality]


def compared(case: str, peer: str, measure: str, ours: tuple, theirs: tuple, style: str = ".2f") -> Row:
    """Each side is its seconds and its value of `measure`."""
    return Row(case, peer, (ours[0], theirs[0]), f"{measure}: {ours[1]:{style}} / {theirs[1]:{style}}")


def absent(peer: str, remedy: str) -> Row:
    return Row("not run", peer, None, f"absent: {remedy}")


def install(extra: str) -> str:
    return f"pip install -e '.[{extra}]'"


def symbolic_search() -> Iterator[Row]:
    symbolic.warm_up()
    inputs, target = make_friedman1(2000, 5, noise=1, random_state=SEEDS[0])
    table = pd.DataFrame(inputs).add_prefix("x")

    def friedman(model: object) -> tuple[float, float]:
        seconds = timed(model.fit, table[:1000], target[:1000])[1]
        return seconds, np.sqrt(np.mean((model.predict(table[1000:]) - target[1000:]) ** 2))

    case, ours = "Friedman 1 with noise of SD 1, 1,000 rows", friedman(causym.SymbolicRegressor())
    yield compared(
        case, "scikit-learn boosting", "test RMSE", ours, friedman(HistGradientBoostingRegressor())
    )
    if not importlib.util.find_spec("pyoperon"):
        yield absent("Operon", install("operon"))
        return
    from causym.regression.operon_adapter import Operon

    operon = Operon(max_length=30)
    yield compared(
        case, f"Operon, {operon.max_evaluations:,} evaluations", "test RMSE", ours, friedman(operon)
    )
    problems = json.loads((ROOT / "benchmarks/symbolic_unseen.json").read_text())["problems"]
    engines = {"causym": symbolic.run_causym, "Operon": symbolic.run_operon}
    runs = pd.DataFrame(row for problem in problems for row in symbolic.run(problem, engines, 1000, 0))
    totals = runs.groupby("engine")[["cpu_seconds", "recovered"]].sum()
    yield compared(
        f"{len(problems)} unseen equations, 1,000 rows, summed",
        f"Operon, {symbolic.OPERON_EVALUATIONS:,} evaluations",
        "recovered",
        *(tuple(totals.loc[engine]) for engine in engines),
        style=".0f",
    )


def miic_discovery() -> Iterator[Row]:
    if not (folder := SHARED / "reference/miic").is_dir():
        yield absent("R package miic", "set CAUSYM_SHARED to a folder with its recorded runs")
        return
    miic.warm_up()
    wide = miic.beside_records(folder).query(f"columns >= {miic.WIDE}")
    total = wide.sum()
    yield Row(
        f"{len(wide)} tables of {miic.WIDE} columns or more, summed",
        "R package miic, recorded on another machine",
        (total["ours"], total["recorded"]),
        f"edges: {total['our edges']:.0f} / {total['its edges']:.0f}, {total['shared']:.0f} shared",
    )


def discovery_by_equations() -> Iterator[Row]:
    methods = "equations", "direct_lingam"
    for method in methods:
        causym.discover(SYMPROD.sample(100), method)
    for family, kind in (("random10", "non-linear"), ("linear", "linear non-Gaussian")):
        draws = [equation_discovery.FAMILIES[family](seed) for seed in SEEDS]
        runs = (pd.DataFrame(equation_discovery.measure(name, *draw) for draw in draws) for name in methods)
        sides = (tuple(run[["CPU s", "F1"]].mean()) for run in runs)
        yield compared(f"{kind}, 1,000 × 10, mean of {len(draws)}", "DirectLiNGAM", "directed F1", *sides)


def gradient_discovery() -> Iterator[Row]:
    if not (environment := Environment(ROOT / "envs/gcastle.yaml")).is_ready:
        yield absent("gCastle", "make test-peers builds its environment")
        return
    with tempfile.TemporaryDirectory() as folder:
        for method, steps in STEPS.items():
            runs = gradient.compare(method, 1000, 0, environment.python, Path(folder), steps)
            case = f"{method}, 1,000 × 7, {gradient.METHODS[method].steps_option}={steps}"
            quality = "objective: {:.3f} / {:.3f}; skeleton F1: {:.2f} / {:.2f}".format(
                *runs["objective"], *runs["skeleton_f1"]
            )
            yield Row(case, "gCastle", tuple(runs["seconds"]), quality)


def fit_and_sample() -> Iterator[Row]:
    causym.fit(SYMPROD.sample(100))
    truth = written_model(random_model(SEEDS[0], 10))
    table, fresh = truth.sample(1000, 0), truth.sample(2000, 1)

    def fitted(fit: object, *arguments: object) -> tuple[object, tuple[float, float]]:
        model, seconds = timed(fit, table, *arguments)
        return model, (seconds, effect_error(model, truth, table, 2))

    def lingam_and_lines(table: pd.DataFrame) -> causym.SCM:
        return causym.fit(table, discovery="direct_lingam", regressor="linear")

    def sampled(model: object) -> tuple[float, float]:
        rows, seconds = timed(model.sample, 100_000)
        return seconds, causym.sinkhorn(rows.head(len(fresh)), fresh)

    lingam_and_lines(table.head(100))
    sides = (fitted(fit)[1] for fit in (causym.fit, lingam_and_lines))
    yield compared(
        "fit 1,000 × 10, table alone", "DirectLiNGAM and lines", "effect error", *sides, style=".3f"
    )
    if not importlib.util.find_spec("dowhy"):
        yield absent("DoWhy-GCM", install("dowhy"))
        return
    from causym.bench.dowhy_adapter import DoWhyModel

    models, sides = zip(*(fitted(fit, truth.graph) for fit in (causym.fit, DoWhyModel)), strict=True)
    yield compared("fit 1,000 × 10, true graph", "DoWhy-GCM", "effect error", *sides, style=".3f")
    yield compared("sample 100,000 × 10", "DoWhy-GCM", "divergence from the truth", *map(sampled, models))


def forest() -> Iterator[Row]:
    synthesis.warm_up()
    case = f"{synthesis.TREES} trees of MIIC-SDG, 5,000 × 3"
    yield compared(case, "scikit-learn forest", "test RMSE", *synthesis.compare_forests(5000), style=".3f")


def divergence() -> Iterator[Row]:
    if not importlib.util.find_spec("ot"):
        yield absent("POT", install("dev"))
        return
    import sinkhorn

    sinkhorn.warm_up()
    for rows in 100, 5000:
        tables = sinkhorn.sample_and_reference("true", rows, None)
        ours = median_timed(causym.sinkhorn, *tables)
        theirs = (timed if rows > 1000 else median_timed)(
            sinkhorn.pot_divergence, *sinkhorn.standardised(*tables)
        )
        yield compared(f"{rows:,} × 7", "POT", "value", ours[::-1], theirs[::-1], style=".4f")


def reading() -> Iterator[Row]:
    table = SYMPROD.sample(200_000)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(csv := Path(folder, "table.csv"), index=False)
        table.to_parquet(parquet := Path(folder, "table.parquet"))
        for kind, path, peer in (("CSV", csv, pd.read_csv), ("Parquet", parquet, pd.read_parquet)):
            runs = (median_timed(read, path) for read in (read_user_table, peer))
            sides = ((seconds, (found == table).mean(axis=None)) for found, seconds in runs)
            yield compared(f"{kind}, {len(table):,} × 7", "pandas", "exact values", *sides, style=".0%")


FEATURES = {
    "symbolic": symbolic_search,
    "miic": miic_discovery,
    "equations": discovery_by_equations,
    "gradient": gradient_discovery,
    "scm": fit_and_sample,
    "forest": forest,
    "sinkhorn": divergence,
    "reading": reading,
}


def main() -> None:
    warnings.simplefilter("ignore", causym.ExtrapolationWarning)
    rows = []
    for name in chosen_features(__doc__, FEATURES):
        with threadpool_limits(1):
            rows += [[name, *row.cells()] for row in FEATURES[name]()]
    header = ["Feature", "Case", "Peer", "causym, s", "Peer, s", "causym is", "Quality, causym / peer"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
