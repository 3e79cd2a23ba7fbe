"""Times the Sinkhorn divergence beside POT in CPU seconds on one thread, and measures its peak memory.

python benchmarks/sinkhorn.py [--rows 100 1000 5000] [--samples true uniform] [--table data.csv]
"""

import argparse
import warnings

import numpy as np
import ot
import pandas as pd
from inputs import SYMPROD
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits
from timing import median_timed, timed

from causym.core.usage import peak_megabytes
from causym.scores.sinkhorn import SinkhornReference, sinkhorn, warm_up
from causym.scores.transport_samples import Floats

SAMPLES = "true", "uniform", "bootstrap", "wild"
# The share of the mass that POT may leave misplaced.
POT_MISMATCH = 1e-3


def sample_and_reference(kind: str, rows: int, table: Floats | None) -> tuple[Floats, Floats]:
    """A reference of `rows` rows, and a sample as large as the rest of the table allows."""
    rng = np.random.default_rng(0)
    pool = SYMPROD.sample(2 * rows).to_numpy() if table is None else rng.permutation(table)
    reference, other = pool[:rows], pool[rows : 2 * rows]
    samples = {
        "true": other,
        "uniform": rng.uniform(reference.min(axis=0), reference.max(axis=0), other.shape),
        "bootstrap": rng.choice(reference, len(other)),
        "wild": other * np.where(rng.random(other.shape) < 0.01, 1e9, 1),
    }
    return samples[kind], reference


def pot_objective(x: Floats, y: Floats, epsilon: float) -> float:
    """The value of `ot.solve(cost, reg=epsilon, reg_type="KL")`, or NaN if POT does not converge.

    That call works in the log domain. Reducing the cost lets POT's much faster plain iteration serve.
    """
    cost = cdist(x, y, "sqeuclidean")
    removed = 0.0
    for axis in 1, 0:
        minima = cost.min(axis=axis, keepdims=True)
        cost -= minima
        removed += minima.mean()
    a, b = ot.unif(len(x)), ot.unif(len(y))
    with warnings.catch_warnings(action="ignore"):
        plan, log = ot.sinkhorn(
            a, b, cost, epsilon, numItermax=20_000, stopThr=POT_MISMATCH / np.sqrt(len(y)), log=True
        )
    if not np.abs(plan.sum(axis=0) - b).sum() <= POT_MISMATCH:
        return np.nan
    return removed + epsilon * (a @ np.log(log["u"] / a) + b @ np.log(log["v"] / b))


def pot_divergence(x: Floats, y: Floats) -> float:
    epsilon = 0.04 * y.var(axis=0).sum()
    return pot_objective(x, y, epsilon) - (pot_objective(x, x, epsilon) + pot_objective(y, y, epsilon)) / 2


def pot_exact(x: Floats, y: Floats) -> float:
    cost = cdist(x, y, "sqeuclidean")
    return cost.max() * ot.emd2([], [], cost / cost.max(), numItermax=10**9)


def standardised(sample: Floats, reference: Floats) -> tuple[Floats, Floats]:
    deviation = np.where(np.ptp(reference, axis=0) > 0, reference.std(axis=0), 1)
    return sample / deviation, reference / deviation


def compare(sample: Floats, reference: Floats) -> dict[str, float]:
    x, y = standardised(sample, reference)
    prepared = SinkhornReference(reference)
    value, seconds = median_timed(sinkhorn, sample, reference)
    pot_value, pot_seconds = timed(pot_divergence, x, y)
    exact_value, exact_seconds = timed(pot_exact, x, y)
    return {
        "value": value,
        "seconds": seconds,
        "prepared": median_timed(prepared.divergence, sample)[1],
        "POT/ours": pot_seconds / seconds if np.isfinite(pot_value) else np.nan,
        "error": value / pot_value - 1,
        "exact/ours": exact_seconds / seconds,
        "exact value": exact_value,
    }


def report_memory(rows: int) -> None:
    _, seconds = timed(sinkhorn, *sample_and_reference("true", rows, None))
    print(
        f"{rows:,} rows of Symprod Simpson: {seconds:.1f} s, {peak_megabytes():,.0f} MB peak for the process"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000], help="sizes of the reference")
    parser.add_argument("--samples", nargs="+", choices=SAMPLES, default=SAMPLES)
    parser.add_argument("--table", help="a CSV file to draw the rows from, in place of Symprod Simpson")
    parser.add_argument("--drop", nargs="+", default=[], help="columns of the table to leave out")
    parser.add_argument("--memory-rows", type=int, default=20_000, help="0 skips the memory run")
    options = parser.parse_args()
    table = None
    if options.table:
        frame = pd.read_csv(options.table, sep=None, engine="python")
        table = frame.drop(columns=options.drop).to_numpy(float)

    warm_up()
    with threadpool_limits(1):
        # First, because the peak is that of the whole process, and POT would raise it.
        if options.memory_rows:
            report_memory(options.memory_rows)
        results = {
            (rows, kind): compare(*sample_and_reference(kind, rows, table))
            for rows in options.rows
            for kind in options.samples
        }
    print(pd.DataFrame(results).T.to_string(float_format="{:.3g}".format, na_rep="POT failed"))


if __name__ == "__main__":
    main()
