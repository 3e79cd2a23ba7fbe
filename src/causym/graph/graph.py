"""A mixed graph over named nodes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

from causym.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    import networkx

Pair = tuple[str, str]


@dataclass(frozen=True, init=False)
class Graph:
    """Nodes joined by at most one edge per pair. The arrows may form cycles.

    `arrows` holds (parent, child); `undirected` and `bidirected` hold each pair once, in node order.
    `certainty` gives, where the method has one, the log-odds of an arrow's head.
    """

    nodes: tuple[str, ...]
    arrows: frozenset[Pair]
    undirected: frozenset[Pair]
    bidirected: frozenset[Pair]
    certainty: Mapping[Pair, float] = field(compare=False, repr=False)

    def __init__(
        self,
        nodes: Iterable[str],
        arrows: Iterable[Pair] = (),
        undirected: Iterable[Pair] = (),
        bidirected: Iterable[Pair] = (),
        certainty: Mapping[Pair, float] | None = None,
    ) -> None:
        nodes = tuple(nodes)
        position = {node: index for index, node in enumerate(nodes)}
        if len(position) < len(nodes):
            repeated = next(node for node in nodes if nodes.count(node) > 1)
            raise InputError(f"node {repeated!r} is listed twice")
        object.__setattr__(self, "nodes", nodes)
        object.__setattr__(self, "certainty", dict(certainty or {}))

        seen: dict[Pair, tuple[str, Pair]] = {}
        for kind, pairs in (("arrows", arrows), ("undirected", undirected), ("bidirected", bidirected)):
            edges = set()
            for first, second in pairs:
                for node in (first, second):
                    if node not in position:
                        raise unknown_name("node", node, nodes)
                if first == second:
                    raise InputError(f"an edge joins {first!r} to itself")
                ordered = (first, second) if position[first] < position[second] else (second, first)
                edge = (first, second) if kind == "arrows" else ordered
                if seen.setdefault(ordered, (kind, edge)) != (kind, edge):
                    fault = "form a cycle" if kind == "arrows" else "are joined by two different edges"
                    raise InputError(f"{first!r} and {second!r} {fault}")
                edges.add(edge)
            object.__setattr__(self, kind, frozenset(edges))

    @property
    def skeleton(self) -> frozenset[frozenset[str]]:
        """Every adjacent pair, whatever its marks."""
        return frozenset(map(frozenset, self.arrows | self.undirected | self.bidirected))

    def parents(self, node: str) -> tuple[str, ...]:
        return tuple(other for other in self.nodes if (other, node) in self.arrows)

    def causal_order(self) -> tuple[str, ...]:
        """The nodes, parents first."""
        try:
            return tuple(TopologicalSorter({node: self.parents(node) for node in self.nodes}).static_order())
        except CycleError as error:
            raise InputError(f"the arrows form a cycle: {' -> '.join(error.args[1])}") from None

    @classmethod
    def from_pairs(cls, nodes: Iterable[str], pairs: Iterable[Any]) -> "Graph":
        """Each (parent, child) is an arrow, or an undirected edge if it is also given in reverse."""
        arrows = set()
        for pair in pairs:
            if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
                raise InputError(f"edges must be (parent, child) pairs, and {pair!r} is not one")
            parent, child = map(str, pair)
            arrows.add((parent, child))
        mutual = {pair for pair in arrows if pair[::-1] in arrows}
        return cls(nodes, sorted(arrows - mutual), sorted(mutual))

    @classmethod
    def from_matrix(cls, nodes: Sequence[str], points_to: Sequence[Sequence[bool]]) -> "Graph":
        """`from_pairs`, with a pair from node i to node j wherever `points_to[i][j]`."""
        pairs = (
            (nodes[i], nodes[j]) for i, row in enumerate(points_to) for j, edge in enumerate(row) if edge
        )
        return cls.from_pairs(nodes, pairs)

    def to_networkx(self) -> "networkx.DiGraph":
        """Arrows as edges; any other edge in both directions. Each has its `kind` as an attribute."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from(sorted(self.arrows), kind="arrow")
        for kind, pairs in (("undirected", self.undirected), ("bidirected", self.bidirected)):
            graph.add_edges_from((edge for pair in sorted(pairs) for edge in (pair, pair[::-1])), kind=kind)
        return graph

    def to_dict(self) -> dict[str, Any]:
        """The keyword arguments that rebuild the graph, in a fixed order and ready for JSON."""
        return {
            "nodes": list(self.nodes),
            "arrows": sorted(self.arrows),
            "undirected": sorted(self.undirected),
            "bidirected": sorted(self.bidirected),
        }
