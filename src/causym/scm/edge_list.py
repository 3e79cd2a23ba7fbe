"""The graph that `fit` would start from, as a table that a user can edit."""

from collections.abc import Callable, Iterable

import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count
from causym.graph.knowledge import Knowledge
from causym.scm.screening import screen
from causym.scm.structure import as_options, discovery_rows, find_graph, names_in, with_laws


def discover_edges(
    table: pd.DataFrame,
    method: str,
    knowledge: Knowledge,
    *,
    keep: Iterable[str],
    resamples: int,
    seed: int,
    threads: int,
    progress: Callable[[str], None],
) -> pd.DataFrame:
    """Each edge's source, target and kind, and its `stability` over `resamples` subsets of the rows."""
    check_count("resamples", resamples, 0)
    if resamples and method != "equations":
        raise InputError(f"resamples needs the method 'equations', not {method!r}")
    data = screen(table, names_in(keep, knowledge, {}, table))
    knowledge = with_laws(knowledge, {}, data)
    progress(f"finding the graph of {len(data.varying)} columns")
    graph = find_graph(data, method, knowledge, seed, threads)
    kinds = {"arrow": graph.arrows, "undirected": graph.undirected, "bidirected": graph.bidirected}
    rows = [(*pair, kind) for kind, pairs in kinds.items() for pair in sorted(pairs)]
    edges = pd.DataFrame(rows, columns=["source", "target", "kind"])
    if resamples:
        from causym.discovery.equations import arrow_stability

        progress(f"finding it again on {resamples} subsets of the rows")
        complete = discovery_rows(data, list(data.types))
        shares = arrow_stability(complete, resamples, seed=seed, threads=threads, **as_options(knowledge))
        shares = shares.set_index(["parent", "child"])
        edges["stability"] = [
            shares["share" if kind == "arrow" else "adjacent"].get((source, target), 0.0)
            for source, target, kind in rows
        ]
    return edges
