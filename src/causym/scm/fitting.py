"""Fitting an SCM to a table: the complete model of `fit`, and the paper's plain regressions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from causym.core.errors import InputError, unknown_name
from causym.core.options import check_count
from causym.core.threads import one_blas_thread
from causym.graph import Graph, Pair
from causym.graph.extension import find_cycle
from causym.graph.knowledge import Knowledge
from causym.noise.copula import fit_copula
from causym.noise.distributions import Distribution, Empirical
from causym.scm.model import SCM, Equation
from causym.scm.screening import screen
from causym.scm.structure import Names, find_structure, given_graph, names_in, read_laws, with_laws

Regress = Callable[[pd.DataFrame, pd.Series], Equation]
Noise = Literal["residuals", "none"]


def fit(
    table: pd.DataFrame,
    graph: Graph | Iterable[Pair] | None = None,
    seed: int = 0,
    *,
    discovery: str = "equations",
    regressor: str = "symbolic",
    required: Names = (),
    forbidden: Names = (),
    tiers: Names = (),
    laws: Mapping[Any, str] | None = None,
    rough_laws: Mapping[Any, str] | None = None,
    keep: Iterable[str] = (),
    threads: int = 1,
    progress: Callable[[str], None] | None = None,
) -> SCM:
    """An SCM of a table, on `graph` or else on the graph that `discovery` finds.

    `graph` is a Graph, a networkx DiGraph or (parent, child) pairs. An arrow that its equation does not
    need is dropped, unless it is `required`. No arrow is `forbidden`, or points to an earlier one of
    `tiers`. `laws` fix the equations of some columns, and DASR refines `rough_laws`. Columns in `keep` are
    used even if they look like identifiers. `progress` is called with a few words before each step.
    """
    from causym.scm.mechanisms import Fitter  # numba, which the paper's methods may not need

    check_count("seed", seed, 0)
    check_count("threads", threads, 1)
    report = progress or (lambda _: None)
    knowledge = Knowledge(required, forbidden, tiers)
    given = None if graph is None else given_graph(graph, table)
    known, rough = read_laws(laws), read_laws(rough_laws)
    if both := sorted(known.keys() & rough.keys()):
        raise InputError(f"{both[0]!r} has both a law and a rough law")
    data = screen(table, names_in(keep, knowledge, known | rough, table, given))
    knowledge = with_laws(knowledge, known | rough, data)
    fitter = Fitter(data, regressor, seed, threads)
    if given is None:
        report(f"finding the graph of {len(data.varying)} columns")
    structure = find_structure(data, given, discovery, knowledge, seed, threads)

    mechanisms = {}
    with one_blas_thread():
        for index, name in enumerate(data.types, 1):
            if parents := structure.dag.parents(name):
                report(f"fitting column {index} of {len(data.types)}: {name}")
            if name in known | rough:
                mechanisms[name] = fitter.follow(name, (known | rough)[name], name in rough)
            else:
                needed = [parent for parent in parents if (parent, name) in knowledge.required]
                mechanisms[name] = fitter.learn(name, parents, needed)
    model = SCM(
        data.types,
        {name: each.equation for name, each in mechanisms.items() if each.equation is not None},
        {name: each.noise for name, each in mechanisms.items() if each.noise is not None},
        types={name: each.column for name, each in mechanisms.items()},
        spreads={name: each.spread for name, each in mechanisms.items() if each.spread},
        undetermined=structure.undetermined,
        laws=known,
        set_aside=data.set_aside,
    )
    return tie(model, structure.confounded, {name: data.values[name].to_numpy() for name in data.types})


def tie(model: SCM, pairs: Iterable[Pair], values: Mapping[str, np.ndarray]) -> SCM:
    """The model with the noise of each pair correlated as it is in `values`."""
    pairs = sorted(pair for pair in pairs if set(pair) <= model.noise.keys())
    residuals = {name: model.residuals(name, values) for pair in pairs for name in pair}
    return model.replace(copula=fit_copula(residuals, pairs))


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
    if noise not in ("residuals", "none"):
        raise unknown_name("noise", noise, ("residuals", "none"))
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
