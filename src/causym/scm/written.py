"""True models, written as equations and distributions."""

from collections.abc import Collection, Mapping
from typing import Any

from causym.core.errors import InputError, errors_at, unknown_name
from causym.formula import parse
from causym.graph import Graph
from causym.noise.copula import GaussianCopula
from causym.noise.distributions import Distribution, Normal, make_distribution
from causym.scm.model import SCM


def written_model(settings: Mapping[str, Any]) -> SCM:
    """The SCM of a data set's `columns`, `constants`, `correlations` and `noise_sd` in a config."""
    columns, constants = settings["columns"], settings.get("constants", {})
    if both := sorted(set(columns) & set(constants)):
        raise InputError(f"{both[0]!r} is both a column and a constant")
    equations = {}
    noise: dict[str, Distribution] = {}
    for name, column in columns.items():
        column = {"equation": column} if isinstance(column, str) else column
        with errors_at(f"column {name!r}"):
            if "equation" not in column:
                noise[name] = written_distribution(column)
                continue
            equations[name] = parse(column["equation"], names=list(columns), constants=constants)
            if not equations[name].variables:
                raise InputError("its equation uses no other column; give it a distribution instead")
            if "noise" in column:
                noise[name] = written_distribution(column["noise"])
            elif settings.get("noise_sd"):
                noise[name] = Normal(sd=settings["noise_sd"])

    roots = [name for name in columns if name not in equations]
    for name in settings.get("hidden", ()):
        if name not in roots:
            raise unknown_name("root in hidden", name, roots)
    correlations: dict[tuple[str, str], float] = {}
    for first, second, correlation in settings.get("correlations", ()):
        for name in (first, second):
            if name not in roots:
                raise unknown_name("root in correlations", name, roots)
        if first == second or {(first, second), (second, first)} & correlations.keys():
            raise InputError(f"the correlation of {first!r} and {second!r} is given twice")
        correlations[first, second] = correlation
    return SCM(columns, equations, noise, GaussianCopula(correlations))


def observed_graph(model: SCM, hidden: Collection[str]) -> Graph:
    """The graph without the hidden roots. A pair that one of them confounds gets no edge for that."""
    arrows, tied = (
        [pair for pair in pairs if not set(pair) & set(hidden)]
        for pairs in (model.graph.arrows, model.graph.bidirected)
    )
    return Graph([column for column in model.columns if column not in hidden], arrows, bidirected=tied)


def written_distribution(settings: Mapping[str, Any]) -> Distribution:
    parameters = dict(settings)
    return make_distribution(parameters.pop("distribution"), parameters)
