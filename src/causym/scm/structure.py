"""The DAG that a model is fitted on: given or found, and obeying what the user knows."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causym.core.engines import Engine
from causym.core.errors import InputError, errors_at
from causym.data.tables import named_table
from causym.discovery.api import discover_with
from causym.formula import Formula, parse
from causym.graph import Graph, Pair, extend
from causym.graph.knowledge import Knowledge
from causym.scm.columns import Variables
from causym.scm.screening import Screened

Laws = Mapping[str, Formula]

_SAME = 1 - 1e-10  # of a correlation

_log = logging.getLogger(__name__)


class Structure(NamedTuple):
    dag: Graph
    undetermined: frozenset[Pair]  # arrows of the DAG
    confounded: frozenset[Pair]  # pairs that share a hidden cause, and have no arrow


def given_graph(graph: Any, table: pd.DataFrame) -> Graph:
    columns = list(named_table(table).columns)
    if isinstance(graph, Graph):
        return Graph(columns, graph.arrows, graph.undirected, graph.bidirected, graph.certainty)
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise InputError("a networkx graph must be directed")
        graph = graph.edges()
    if isinstance(graph, str) or not isinstance(graph, Iterable):
        raise InputError(f"the graph must be a Graph, a DiGraph or (parent, child) pairs, not {graph!r}")
    given = Graph.from_pairs(columns, graph)
    given.causal_order()  # a cycle that the user wrote is a mistake, not ours to break
    return given


def read_laws(laws: Mapping[Any, str] | None) -> dict[str, Formula]:
    if not isinstance(laws, Mapping | None):
        raise InputError(f"laws must map columns to formulas, not be a {type(laws).__name__}")
    formulas = {}
    for name, text in (laws or {}).items():
        with errors_at(f"the law of {name!r}"):
            formulas[str(name)] = text if isinstance(text, Formula) else parse(text)
    return formulas


def names_in(
    keep: Iterable[str], knowledge: Knowledge, laws: Laws, table: pd.DataFrame, graph: Graph | None = None
) -> list[str]:
    """The columns that the user asked for: by name, or in a law, a required arrow or a given edge."""
    columns = list(named_table(table).columns)
    knowledge.check(columns)
    inputs = [name for law in laws.values() for name in law.variables if name in columns]
    kept = [keep] if isinstance(keep, str) else list(map(str, keep))
    joined = {name for pair in (*knowledge.required, *(graph.skeleton if graph else ())) for name in pair}
    return [*kept, *laws, *inputs, *sorted(joined)]


def with_laws(knowledge: Knowledge, laws: Laws, data: Screened) -> Knowledge:
    """The knowledge about the usable columns, in which the inputs of a law are its column's only parents."""
    variables = Variables(data.types.values())
    required = set(knowledge.required)
    forbidden = {pair for pair in knowledge.forbidden if set(pair) <= data.types.keys()}
    for name, law in laws.items():
        with errors_at(f"the law of {name!r}"):
            parents = variables.columns(parse(str(law), variables.names).variables)
            if data.types[name].levels:
                raise InputError("a category cannot follow a formula")
            if name in parents or not parents:
                raise InputError("it must use other columns, and only those")
            if extra := sorted(a for a, b in knowledge.required if b == name and a not in parents):
                raise InputError(f"it does not use {extra[0]!r}, which is required as a parent")
        required |= {(parent, name) for parent in parents}
        forbidden |= {(other, name) for other in data.types if other not in (name, *parents)}
    tiers = [[name for name in tier if name in data.types] for tier in knowledge.tiers]
    merged = Knowledge(required, forbidden, tiers)
    merged.check(data.types)
    return merged


def find_structure(
    data: Screened, given: Graph | None, discovery: str, knowledge: Knowledge, seed: int, threads: int
) -> Structure:
    """A bidirected edge between numbers stays one; any other edge without a direction is given one."""
    nodes = list(data.types)
    if given is None and discovery == "equations" and len(data.varying) > 1:
        from causym.discovery.equations import equation_search

        rows = discovery_rows(data, nodes)
        found = equation_search(rows, seed=seed, threads=threads, **as_options(knowledge))
        return Structure(found.dag, found.undetermined, frozenset())
    if given is None:
        graph = find_graph(data, discovery, knowledge, seed, threads)
    else:
        graph = knowledge.impose(on_nodes(given, nodes))
        for parent, child in sorted(given.arrows - graph.arrows):
            _log.warning("the given arrow %r -> %r gives way to your other knowledge", parent, child)
    confounded = frozenset(
        pair for pair in graph.bidirected if not any(data.types[name].outcomes for name in pair)
    )
    open_edges = graph.undirected | graph.bidirected - confounded
    dag = extend(Graph(nodes, graph.arrows, open_edges, certainty=graph.certainty)).dag
    return Structure(dag, dag.arrows - graph.arrows, confounded)


def find_graph(data: Screened, method: str, knowledge: Knowledge, seed: int, threads: int) -> Graph:
    """The search by equations uses the knowledge; any other method's graph is corrected by it."""
    nodes, searches = list(data.types), method == "equations"
    engine = Engine("discovery", method, as_options(knowledge) if searches else {}, threads)
    found = Graph(nodes)
    if len(data.varying) > 1:
        found = discover_with(engine, discovery_rows(data, nodes if searches else data.varying), seed)
    return knowledge.impose(on_nodes(found, nodes))


def on_nodes(graph: Graph, nodes: Sequence[str]) -> Graph:
    """The graph on other nodes, without the edges of those that it loses."""
    arrows, undirected, bidirected = (
        [pair for pair in pairs if pair[0] in nodes and pair[1] in nodes]
        for pairs in (graph.arrows, graph.undirected, graph.bidirected)
    )
    return Graph(nodes, arrows, undirected, bidirected, graph.certainty)


def as_options(knowledge: Knowledge) -> dict[str, Any]:
    return {"required": knowledge.required, "forbidden": knowledge.forbidden, "tiers": knowledge.tiers}


def discovery_rows(data: Screened, columns: Sequence[str]) -> pd.DataFrame:
    """The complete rows, in the columns' own types. A gap in a constant column costs no row."""
    complete = data.complete(data.varying, "finding the graph").index
    if lost := len(data.values) - len(complete):
        _log.warning("the graph is found from %d rows: %d more have a missing value", len(complete), lost)
    values = data.values.fillna(data.values.max()).loc[complete]
    _warn_of_copies(values[[name for name in data.varying if not data.types[name].levels]])
    return pd.DataFrame({name: data.types[name].decode(values[name].to_numpy()) for name in columns})


def _warn_of_copies(numbers: pd.DataFrame) -> None:
    with np.errstate(all="ignore"):
        scaled = ((numbers - numbers.mean()) / numbers.std(ddof=0)).to_numpy()
    same = np.triu(np.abs(scaled.T @ scaled) > _SAME * len(scaled), 1)
    for index in np.flatnonzero(same.any(axis=0)):
        _log.warning(
            "%r is a linear function of %r, so the data cannot tell their effects apart; drop one",
            numbers.columns[index],
            numbers.columns[same[:, index].argmax()],
        )
