"""One graph type with named nodes, and its extension to a DAG."""

from causym.graph.extension import Extension, extend
from causym.graph.graph import Graph, Pair

__all__ = ["Extension", "Graph", "Pair", "extend"]
