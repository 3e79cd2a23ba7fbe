"""Discovery by equations on a table."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causym.core.options import check_count
from causym.data.tables import named_table
from causym.discovery.equations.columns import MIN_ROWS, complete_rows, read_columns
from causym.discovery.equations.parents import members
from causym.discovery.equations.search import Search
from causym.graph import Graph, Pair
from causym.graph.knowledge import Knowledge, Names
from causym.regression import symbolic

_MAX_ROWS = 10_000
# The share of distinct rows in a bootstrap sample. Its repeats would pass for spikes in the noise.
_RESAMPLED_SHARE = 0.632


@dataclass(frozen=True)
class EquationSearch:
    """One best DAG, and those of its arrows whose direction the data leave undetermined."""

    dag: Graph
    undetermined: frozenset[Pair]

    @property
    def graph(self) -> Graph:
        """The DAG with its undetermined arrows as undirected edges."""
        return Graph(self.dag.nodes, self.dag.arrows - self.undetermined, self.undetermined)


def equations(
    table: pd.DataFrame,
    *,
    seed: int = 0,
    required: Names = (),
    forbidden: Names = (),
    tiers: Names = (),
    threads: int = 1,
) -> Graph:
    """The graph whose equations and noise describe the table best. Undetermined arrows are undirected."""
    return equation_search(
        table, seed=seed, required=required, forbidden=forbidden, tiers=tiers, threads=threads
    ).graph


def equation_search(
    table: pd.DataFrame,
    *,
    seed: int = 0,
    required: Names = (),
    forbidden: Names = (),
    tiers: Names = (),
    threads: int = 1,
) -> EquationSearch:
    """As `equations`, with the DAG behind the graph. Rows with a missing value are left out."""
    knowledge = Knowledge(required, forbidden, tiers)
    return _search(_checked(table, knowledge, seed, threads), knowledge, seed, threads)


def arrow_stability(
    table: pd.DataFrame,
    resamples: int = 20,
    *,
    seed: int = 0,
    required: Names = (),
    forbidden: Names = (),
    tiers: Names = (),
    threads: int = 1,
) -> pd.DataFrame:
    """How often each arrow is found in random subsets of the rows, most stable first.

    For each `parent` and `child`, `share` counts the resamples with that arrow, `undirected` those that join
    the two without a direction, and `adjacent` those that join them in any way.
    """
    check_count("resamples", resamples, 1)
    knowledge = Knowledge(required, forbidden, tiers)
    table = _checked(table, knowledge, seed, threads)
    rng = np.random.default_rng(seed)
    rows = max(round(_RESAMPLED_SHARE * len(table)), MIN_ROWS)
    arrows: Counter[Pair] = Counter()
    undirected: Counter[Pair] = Counter()
    for _ in range(resamples):
        graph = _search(_some_rows(table, rows, rng), knowledge, seed, threads).graph
        arrows.update(graph.arrows)
        undirected.update(way for pair in graph.undirected for way in (pair, pair[::-1]))
    records = []
    for pair in sorted(arrows | undirected, key=lambda pair: (-arrows[pair], -undirected[pair], pair)):
        counts = (arrows[pair], undirected[pair], arrows[pair] + arrows[pair[::-1]] + undirected[pair])
        records.append((*pair, *(count / resamples for count in counts)))
    return pd.DataFrame(records, columns=["parent", "child", "share", "undirected", "adjacent"])


def warm_up() -> None:
    """Compile the numerical loops, or load them from their cache, so that no later search pays for it."""
    symbolic.warm_up()
    equations(pd.DataFrame(np.random.default_rng(0).normal(size=(MIN_ROWS, 2))))


def _checked(table: pd.DataFrame, knowledge: Knowledge, seed: int, threads: int) -> pd.DataFrame:
    check_count("seed", seed, 0)
    check_count("threads", threads, 1)
    table = named_table(table)
    knowledge.check(table.columns)
    return complete_rows(table)


def _some_rows(table: pd.DataFrame, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    return table if len(table) <= rows else table.take(np.sort(rng.choice(len(table), rows, replace=False)))


def _search(table: pd.DataFrame, knowledge: Knowledge, seed: int, threads: int) -> EquationSearch:
    with threadpool_limits(threads, user_api="blas"):
        columns = read_columns(_some_rows(table, _MAX_ROWS, np.random.default_rng(seed)), seed)
        names = [column.name for column in columns]
        arrows, undetermined = set(), set()
        if len(columns) > 1:
            search = Search(columns, knowledge, seed)
            for child, parents in zip(names, search.parents, strict=True):
                arrows |= {(names[parent], child) for parent in members(parents)}
            undetermined = {(names[parent], names[child]) for parent, child in search.undetermined()}
    # A constant column takes no part in the search, but may be in a required arrow.
    dag = knowledge.impose(Graph(table.columns, arrows))
    return EquationSearch(dag, frozenset(undetermined & dag.arrows))
