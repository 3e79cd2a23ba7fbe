"""Causal discovery by method name."""

from typing import Any

import pandas as pd

from causym.core import registry
from causym.core.errors import InputError
from causym.data.tables import named_table
from causym.graph import Graph


def discover(
    table: pd.DataFrame, method: str = "miic", seed: int = 0, *, threads: int = 1, **options: Any
) -> Graph:
    """The causal graph of a table's columns. `options` go to the method."""
    table = named_table(table)
    graph = registry.call("discovery", method, table, options=options, seed=seed, threads=threads)
    if not isinstance(graph, Graph):
        raise InputError(f"{method} returned {type(graph).__name__}, not a causym.Graph")
    if odd := set(graph.nodes) ^ set(table.columns):
        raise InputError(f"the nodes that {method} returned differ from the columns in {sorted(odd)}")
    return Graph(table.columns, graph.arrows, graph.undirected, graph.bidirected, graph.certainty)
