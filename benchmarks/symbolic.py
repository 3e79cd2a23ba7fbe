"""Recovery of known equations, and CPU time, beside Operon.

    python benchmarks/symbolic.py [problems.json] [--rows 1000] [--seed 0] [--only NAME ...] [--alone]

Operon runs on the same rows if pyoperon is installed; otherwise its recorded runs are quoted from the
`peers.csv` beside the problems. Both engines are judged with sympy and scipy, not with causym's own tools.
"""

import argparse
import importlib.util
import json
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from inputs import ROOT
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits
from timing import timed

from causym.core.seeds import derive_seed
from causym.regression.symbolic import SymbolicRegressor, warm_up

OPERON_EVALUATIONS = 100_000
TEST_ROWS = 2000
SPARE_CONSTANTS = {"causym": 0, "Operon": 2}  # Operon always prints a scale and an intercept
DISTRIBUTIONS = {
    "normal": lambda rng, rows, mean, sd: rng.normal(mean, sd, rows),
    "uniform": lambda rng, rows, low, high: rng.uniform(low, high, rows),
    "student_t": lambda rng, rows, df: rng.standard_t(df, rows),
    "laplace": lambda rng, rows, loc, scale: rng.laplace(loc, scale, rows),
    "lognormal": lambda rng, rows, meanlog, sdlog: rng.lognormal(meanlog, sdlog, rows),
}


def read(text, names):
    return sympy.sympify(text, locals={name: sympy.Symbol(name) for name in names})


def evaluate(expression, table):
    function = sympy.lambdify([sympy.Symbol(name) for name in table], expression, ["scipy", "numpy"])
    return function(*table.to_numpy().T) + np.zeros(len(table))


def draw(problem, rows, rng):
    """The inputs, and the target without noise."""
    table = pd.DataFrame(index=range(rows))
    for name, spec in problem["variables"].items():
        settings = {key: value for key, value in spec.items() if key != "dist"}
        if spec["dist"] == "derived":
            table[name] = evaluate(read(spec["formula"], table), table)
        else:
            table[name] = DISTRIBUTIONS[spec["dist"]](rng, rows, **settings)
    return table[problem["inputs"]], evaluate(read(problem["formula"], table), table)


def refit(expression, table, target):
    """The relative error after refitting the decimals, and how many then vanish or become 1."""
    decimals = sorted(expression.atoms(sympy.Float))
    unknowns = [sympy.Dummy() for _ in decimals]
    general = expression.xreplace(dict(zip(decimals, unknowns, strict=True)))
    function = sympy.lambdify([*unknowns, *map(sympy.Symbol, table)], general, ["scipy", "numpy"])
    start, columns = np.array(decimals, dtype=float), table.to_numpy().T

    # Steps count from 1, because finite differences are taken relative to them.
    def residual(steps, units):
        return np.nan_to_num(
            (function(*(start + (steps - 1) * units), *columns) - target) / target.std(), nan=1e6
        )

    if not decimals:
        return np.mean(residual(start, start) ** 2), 0
    # A tiny decimal is either a real constant, best moved by a share of itself, or a zero.
    fits = [
        (
            least_squares(residual, np.ones(len(start)), args=(units,), method="lm", xtol=1e-15, ftol=1e-15),
            units,
        )
        for units in (np.abs(start), np.maximum(np.abs(start), 1))
    ]
    fit, units = min(fits, key=lambda pair: pair[0].cost)
    final = np.abs(start + (fit.x - 1) * units)
    return np.mean(fit.fun**2), np.sum((final < 1e-6 * np.abs(start)) | (np.abs(final - 1) < 1e-6))


def recovered(found, spare, problem, table, target):
    """Whether the test error is small, the form is exact once refitted, and noise added no constant."""
    with np.errstate(all="ignore"):
        error = np.mean((evaluate(found, table) - target) ** 2) / target.var()
        if not error < (2e-3 if problem["noise"] else 1e-9):
            return False, error
        exact, idle = refit(found, table, target)
    surplus = problem["noise"] and idle > spare
    return bool(exact < 1e-23 and not surplus), error


def run_causym(table, target):
    """The formula in sympy and as text, and the CPU seconds of the fit."""
    model, seconds = timed(SymbolicRegressor().fit, table, target)
    formula = model.formula_
    plain = str(formula).replace("safe_sqrt", "sqrt").replace("safe_log", "log").replace("safe_pow", "Pow")
    return read(plain.replace("ceil(", "ceiling("), table), str(formula), seconds


def run_operon(table, target):
    from pyoperon.sklearn import SymbolicRegressor as Operon

    model = Operon(
        allowed_symbols="add,sub,mul,div,pow,sqrt,square,abs,exp,log,sin,cos,tan,sinh,cosh,tanh,constant,variable",
        objectives=["r2", "length"],
        max_length=10,
        population_size=500,
        max_evaluations=OPERON_EVALUATIONS,
        optimizer_iterations=10,
        model_selection_criterion="bayesian_information_criterion",
        n_threads=1,
        random_state=0,
    )
    _, seconds = timed(model.fit, np.asfortranarray(table), target)
    text = model.get_model_string(model.model_, 12, list(table))
    return read(text, table), text, seconds


def run(problem, engines, rows, seed):
    rng = np.random.default_rng(derive_seed(problem["name"], seed))
    table, clean = draw(problem, rows, rng)
    target = clean + problem["noise"] * clean.std() * rng.normal(size=rows)
    test = draw(problem, TEST_ROWS, rng)
    for engine, fit in engines.items():
        found, text, seconds = fit(table, target)
        success, error = recovered(found, SPARE_CONSTANTS[engine], problem, *test)
        yield {
            "problem": problem["name"],
            "engine": engine,
            "recovered": success,
            "cpu_seconds": seconds,
            "error": error,
            "text": text,
        }


def shown(row):
    verdict = "yes" if row["recovered"] else "NO"
    line = "{problem:26}{engine:8}{0:4}{cpu_seconds:6.2f} s {error:8.0e}  {text:.130}"
    print(line.format(verdict, **row), flush=True)
    return row


def recorded(path, names, rows):
    """Operon's recorded runs of these problems, with the first seed."""
    peers = pd.read_csv(path).query("engine == 'Operon' and n == @rows and seed == 0")
    return peers[peers["problem"].isin(names)].assign(engine="Operon (recorded)").to_dict("records")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problems", nargs="?", type=Path, default=ROOT / "benchmarks/symbolic_unseen.json")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--alone", action="store_true", help="do not run Operon")
    options = parser.parse_args()
    if not options.problems.is_file():
        parser.error(f"{options.problems} does not exist")
    problems = json.loads(options.problems.read_text())["problems"]
    problems = [problem for problem in problems if not options.only or problem["name"] in options.only]
    if not problems:
        parser.error("no problem has one of those names")
    engines = {"causym": run_causym}
    if importlib.util.find_spec("pyoperon") and not options.alone:
        engines["Operon"] = run_operon
    warm_up()
    with threadpool_limits(1):
        results = [
            shown(row) for problem in problems for row in run(problem, engines, options.rows, options.seed)
        ]
    if "Operon" not in engines and (peers := options.problems.with_name("peers.csv")).is_file():
        results += recorded(peers, [problem["name"] for problem in problems], options.rows)
    for engine, runs in pd.DataFrame(results).groupby("engine", sort=False):
        seconds = runs["cpu_seconds"]
        print(
            f"{engine}: {int(runs['recovered'].sum())} of {len(runs)} recovered; CPU seconds: "
            f"median {seconds.median():.3f}, longest {seconds.max():.2f}, total {seconds.sum():.1f}"
        )


if __name__ == "__main__":
    main()
