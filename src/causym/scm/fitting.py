"""Fitting an SCM to a table: one regression for each node that has parents."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError, unknown_name
from causym.data.tables import numeric_table
from causym.discovery.api import discover
from causym.graph import Graph, Pair, extend
from causym.graph.extension import find_cycle
from causym.noise.distributions import Distribution, Empirical
from causym.regression.fitted import regress_with
from causym.scm.model import SCM, Equation

Regress = Callable[[pd.DataFrame, pd.Series], Equation]
Noise = Literal["residuals", "none"]


def fit(
    table: pd.DataFrame,
    graph: Graph | Iterable[Pair] | None = None,
    seed: int = 0,
    *,
    discovery: str = "miic",
    regressor: str = "symbolic",
    noise: Noise = "residuals",
) -> SCM:
    """An SCM of a numeric table, on `graph` or else on the graph that `discovery` finds.

    `graph` is a Graph, a networkx DiGraph or (parent, child) pairs. Roots are drawn from their observed
    values. Each equation adds a draw from its residuals; with `noise="none"`, the paper's model, nothing.
    """
    if noise not in ("residuals", "none"):
        raise unknown_name("noise", noise, ("residuals", "none"))
    table = numeric_table(table, "fit")
    regress = partial(regress_with, Engine("regressor", regressor), seed=seed)
    graph = discover(table, discovery, seed) if graph is None else _given_graph(graph, list(table.columns))
    return assemble(table, fit_equations(table, extend(graph).dag, regress), noise)


def fit_equations(table: pd.DataFrame, dag: Graph, regress: Regress) -> dict[str, Equation]:
    """Each column's equation in its parents."""
    return _regress_each(table, {column: dag.parents(column) for column in table.columns}, regress)


def fit_without_graph(
    table: pd.DataFrame, regress: Regress
) -> tuple[dict[str, Equation], dict[str, Equation]]:
    """Each column's equation in all the others: those that make an SCM, and those set aside.

    The best-fitting equations are taken first, and one that would close a cycle is set aside.
    """
    others = {column: list(table.columns.drop(column)) for column in table.columns}
    found = _regress_each(table, others, regress)

    def merit(column: str) -> tuple[float, float]:
        error = np.mean((table[column] - found[column].evaluate(table)) ** 2) / table[column].var()
        return round(float(error), 12), found[column].size  # rounded, so that exact fits tie

    arrows: list[Pair] = []
    set_aside = {}
    for column in sorted(found, key=merit):
        more = [(parent, column) for parent in found[column].variables]
        if find_cycle(table.columns, arrows + more):
            set_aside[column] = found.pop(column)
        else:
            arrows += more
    return found, set_aside


def assemble(table: pd.DataFrame, equations: Mapping[str, Equation], noise: Noise) -> SCM:
    """The SCM with these equations, in which every other column is drawn from its observed values."""
    distributions: dict[str, Distribution] = {}
    for column in table.columns:
        if column not in equations:
            distributions[column] = Empirical(table[column].to_numpy())
        elif noise == "residuals":
            distributions[column] = Empirical(table[column].to_numpy() - equations[column].evaluate(table))
    return SCM(table.columns, equations, distributions)


def _regress_each(
    table: pd.DataFrame, inputs: Mapping[str, Sequence[str]], regress: Regress
) -> dict[str, Equation]:
    found = {column: regress(table[list(names)], table[column]) for column, names in inputs.items() if names}
    # A column that needs none of its inputs is a root: a constant equation would lose its spread.
    return {column: formula for column, formula in found.items() if formula.variables}


def _given_graph(graph: Any, columns: list[str]) -> Graph:
    if isinstance(graph, Graph):
        return Graph(columns, graph.arrows, graph.undirected, graph.bidirected, graph.certainty)
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise InputError("a networkx graph must be directed")
        graph = graph.edges()
    given = Graph.from_pairs(columns, graph)
    given.causal_order()  # a cycle that the user wrote is a mistake, not ours to break
    return given
