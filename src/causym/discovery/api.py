"""Causal discovery by method name."""

from typing import Any

import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError
from causym.data.tables import named_table
from causym.graph import Graph


def discover(
    table: pd.DataFrame, method: str = "miic", seed: int = 0, *, threads: int = 1, **options: Any
) -> Graph:
    """The causal graph of a table's columns. `options` go to the method."""
    return discover_with(Engine("discovery", method, options, threads), table, seed)


def discover_with(engine: Engine, table: pd.DataFrame, seed: int) -> Graph:
    table = named_table(table)
    columns = list(table.columns)
    found = engine.run("discover", table.copy(), seed=seed)
    try:
        if not isinstance(found, Graph):
            return Graph.from_pairs(columns, found)
        if odd := set(found.nodes) ^ set(columns):
            raise InputError(f"its nodes differ from the columns in {sorted(odd)}")
        return Graph(columns, found.arrows, found.undirected, found.bidirected, found.certainty)
    except InputError as error:
        raise InputError(f"cannot use the graph that {engine.name} returned: {error}") from None
