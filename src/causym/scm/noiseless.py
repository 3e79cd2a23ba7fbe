"""The MIIC-SR paper's model: one regression for each column, and no noise beyond the roots."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from causym.graph import Graph, Pair
from causym.graph.extension import find_cycle
from causym.noise.distributions import Distribution, Empirical
from causym.scm.model import SCM, Equation

Regress = Callable[[pd.DataFrame, pd.Series], Equation]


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


def assemble(table: pd.DataFrame, equations: Mapping[str, Equation]) -> SCM:
    """The SCM with these equations, in which every other column is drawn from its observed values."""
    roots: dict[str, Distribution] = {
        column: Empirical(table[column].to_numpy()) for column in table.columns if column not in equations
    }
    return SCM(table.columns, equations, roots)


def _regress_each(
    table: pd.DataFrame, inputs: Mapping[str, Sequence[str]], regress: Regress
) -> dict[str, Equation]:
    found = {column: regress(table[list(names)], table[column]) for column, names in inputs.items() if names}
    # A column that needs none of its inputs is a root: a constant equation would lose its spread.
    return {column: formula for column, formula in found.items() if formula.variables}
