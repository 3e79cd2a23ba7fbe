"""MIIC-SDG (Sella et al., 2025): MIIC's graph, made a DAG and sampled parents first."""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from causym.core.errors import ConvergenceError, InputError
from causym.core.options import check_count, check_number, check_options
from causym.discovery.miic import miic
from causym.discovery.miic import warm_up as warm_up_miic
from causym.graph import Graph, extend
from causym.synthesis.columns import MAX_LEVELS, Column, assemble, check_request, read_columns
from causym.synthesis.forest import Forest, Tuning
from causym.synthesis.greedy_dag import greedy_dag
from causym.synthesis.sdg_sampling import Sampler, is_continuous


def miic_sdg(
    table: pd.DataFrame,
    rows: int,
    *,
    seed: int = 0,
    consistent: Literal["no", "skeleton"] = "no",
    dag: Literal["greedy", "dor_tarsi"] = "greedy",
    noise: float = 0.1,
    standardise: bool = True,
    trees: int = 500,
    tuning: Tuning = "out_of_bag",
    drop_duplicates: bool = False,
    max_levels: int = MAX_LEVELS,
    threads: int = 1,
) -> pd.DataFrame:
    """Draw each column from the training rows with like parents, or from a forest on the parents.

    `consistent` goes to MIIC, and `dag` is the rule that directs its graph. `noise` is added to continuous
    donors, in standard deviations if `standardise` is set and else in the column's units. A forest has
    `trees` trees, and `tuning` chooses how many predictors a split tries. With `drop_duplicates`, fewer
    than `rows` rows may come back. A column with more than `max_levels` categories is refused. Gaps in
    discrete columns are a level; gaps in continuous ones are imputed. `threads` does not alter the result.
    """
    check_options(miic_sdg, {"consistent": consistent, "dag": dag, "tuning": tuning})
    check_count("trees", trees, 1)
    check_number("noise", noise, 0)
    for option, value in (("standardise", standardise), ("drop_duplicates", drop_duplicates)):
        if value not in (True, False):
            raise InputError(f"{option} must be true or false, not {value!r}")
    columns = read_columns(check_request(table, rows, seed), max_levels)

    graph = _discover(columns, consistent, threads)
    directed = _greedy_or_extended(graph) if dag == "greedy" else extend(graph).dag
    rng = np.random.default_rng(seed)
    sampler = Sampler(rows, noise, standardise, Forest(trees, tuning, threads, rng), rng)
    synthetic = assemble(table, sampler.sample(columns, directed))
    return synthetic.drop_duplicates(ignore_index=True) if drop_duplicates else synthetic


def warm_up() -> None:
    """Load the kernels, or compile them if they are not cached, so that later calls can be timed."""
    warm_up_miic()
    values = np.arange(12.0)
    Forest(1, "out_of_bag", 1, np.random.default_rng(0)).predict(values[:, None], values, values[:, None])


def _discover(columns: Sequence[Column], consistent: Literal["no", "skeleton"], threads: int) -> Graph:
    coded = {column.name: column.numbers if is_continuous(column) else column.codes for column in columns}
    return miic(
        pd.DataFrame(coded),
        consistent=consistent,
        latent="orientation",
        propagation=True,
        discrete=[column.name for column in columns if not is_continuous(column)],
        threads=threads,
    )


def _greedy_or_extended(graph: Graph) -> Graph:
    try:
        return greedy_dag(graph)
    except ConvergenceError as error:
        warnings.warn(f'MIIC-SDG used dag="dor_tarsi", because {error}', stacklevel=3)
        return extend(graph).dag
