"""Fitting a complete SCM to a table."""

from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count
from causym.core.threads import one_blas_thread
from causym.graph import Graph, Pair
from causym.graph.knowledge import Knowledge, Names
from causym.noise.copula import fit_copula
from causym.scm.model import SCM
from causym.scm.screening import screen
from causym.scm.structure import find_structure, given_graph, names_in, read_laws, with_laws

_PACKAGES = ("causym", "numba", "numpy", "pandas", "scipy")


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
    settings = {
        "seed": seed,
        "discovery": discovery if given is None else "a given graph",
        "regressor": regressor,
        "required": sorted(knowledge.required),
        "forbidden": sorted(knowledge.forbidden),
        "tiers": list(map(list, knowledge.tiers)),
        "rough_laws": {name: str(law) for name, law in rough.items()},
    }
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
        made_with={key: str(value) for key, value in settings.items() if value not in ([], {})}
        | {package: version(package) for package in _PACKAGES},
    )
    return tie(model, structure.confounded, {name: data.values[name].to_numpy() for name in data.types})


def tie(model: SCM, pairs: Iterable[Pair], values: Mapping[str, np.ndarray]) -> SCM:
    """The model with the noise of each pair correlated as it is in `values`."""
    pairs = sorted(pair for pair in pairs if set(pair) <= model.noise.keys())
    residuals = {name: model.residuals(name, values) for pair in pairs for name in pair}
    return model.replace(copula=fit_copula(residuals, pairs))


def warm_up() -> None:
    """Import and compile what a fit needs, so that no later one pays for it."""
    x, noise = np.random.default_rng(0).normal(size=(2, 40))
    fit(pd.DataFrame({"x": x, "y": x + noise / 2}))
