"""Causal discovery by method name."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError, errors_at, unknown_name
from causym.data.measurements import numbers_the_rows
from causym.data.tables import named_table
from causym.graph import Graph


def discover(
    table: pd.DataFrame,
    method: str = "miic",
    seed: int = 0,
    *,
    keep: Collection[str] = (),
    threads: int = 1,
    **options: Any,
) -> Graph:
    """The causal graph of a table's columns. `options` go to the method.

    A column that numbers the rows is refused as an identifier, unless `keep` names it.
    """
    engine = Engine("discovery", method, options, threads)
    table = named_table(table)
    kept = [str(name) for name in keep] if pd.api.types.is_list_like(keep) else [str(keep)]
    if unknown := set(kept).difference(table.columns):
        raise unknown_name("column in keep", min(unknown), table.columns)
    for name, column in table.drop(columns=kept).items():
        if numbers_the_rows(column):
            raise InputError(
                f"{name!r} numbers the rows, as an identifier does: drop it, or pass keep=[{name!r}] if it "
                "is a quantity"
            )
    return discover_with(engine, table, seed)


def discover_with(engine: Engine, table: pd.DataFrame, seed: int) -> Graph:
    table = named_table(table)
    columns = list(table.columns)
    found = engine.run("discover", table.copy(), seed=seed)
    with errors_at(f"cannot use the graph that {engine.name} returned"):
        if not isinstance(found, Graph):
            return Graph.from_pairs(columns, found)
        if odd := set(found.nodes) ^ set(columns):
            raise InputError(f"its nodes differ from the columns in {sorted(odd)}")
        return Graph(columns, found.arrows, found.undirected, found.bidirected, found.certainty)
