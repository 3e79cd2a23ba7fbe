"""MIIC-SDG's greedy rule for turning MIIC's graph into a DAG."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, zip_longest

import networkx

from causym.core.errors import ConvergenceError
from causym.graph import Graph

# Arrows followed, in about a second. Counting cycles can take exponential time.
MAX_STEPS = 3_000_000
_WEIGHT_IN, _WEIGHT_UNDIRECTED, _WEIGHT_OUT = 3.0, 2.0, 0.5


def greedy_dag(graph: Graph, max_steps: int = MAX_STEPS) -> Graph:
    """Direct each edge so as to close the fewest cycles, then reverse arrows until no cycle is left.

    A bidirected edge is lost if both its ends have only bidirected edges. Raises `ConvergenceError` if
    the reversals repeat themselves, or if counting the cycles takes more than `max_steps`.
    """
    number = {node: index for index, node in enumerate(graph.nodes)}
    arrows = _Arrows(len(number), max_steps)
    arrows.graph.add_edges_from((number[parent], number[child]) for parent, child in graph.arrows)
    loose = {frozenset(number[node] for node in pair) for pair in graph.undirected | graph.bidirected}
    for node in map(number.__getitem__, _lightest_first(graph)):
        for other in range(len(number)):
            if (edge := frozenset((node, other))) in loose:
                loose.remove(edge)
                arrows.direct(node, other)
    arrows.break_cycles()
    return Graph(graph.nodes, [(graph.nodes[tail], graph.nodes[head]) for tail, head in arrows.graph.edges])


def _lightest_first(graph: Graph) -> list[str]:
    heads = Counter(child for _, child in graph.arrows)
    tails = Counter(parent for parent, _ in graph.arrows)
    undirected = Counter(node for pair in graph.undirected for node in pair)
    weights = {
        node: _WEIGHT_IN * heads[node] + _WEIGHT_UNDIRECTED * undirected[node] + _WEIGHT_OUT * tails[node]
        for node in graph.nodes
    }
    return sorted((node for node in graph.nodes if weights[node]), key=weights.__getitem__)


class _Arrows:
    """Arrows between numbered nodes. The cycles through an arrow are the paths from its head to its tail."""

    def __init__(self, nodes: int, max_steps: int) -> None:
        self.graph = networkx.empty_graph(nodes, networkx.DiGraph)
        self._steps_left = max_steps

    def direct(self, node: int, other: int) -> None:
        """Add the arrow that closes fewer cycles; on a tie, the one into `node`."""
        pairs = zip_longest(self._paths(node, other), self._paths(other, node))
        inward_closes_more = next(
            (outward is None for inward, outward in pairs if not (inward and outward)), False
        )
        self.graph.add_edge(*((node, other) if inward_closes_more else (other, node)))

    def break_cycles(self) -> None:
        seen = set()
        while cycle := self._first_cycle():
            if (state := frozenset(self.graph.edges)) in seen:
                raise ConvergenceError("reversing arrows one by one never removes all the cycles")
            seen.add(state)
            tail, head = min(pairwise(cycle), key=lambda arrow: self._cycles_gained_by_reversing(*arrow))
            self.graph.remove_edge(tail, head)
            self.graph.add_edge(head, tail)

    def _first_cycle(self) -> tuple[int, ...]:
        return next((cycle for node in self.graph for cycle in self._paths(node, node)), ())

    def _cycles_gained_by_reversing(self, tail: int, head: int) -> int:
        detours = sum(len(path) > 2 for path in self._paths(tail, head))
        return detours - sum(1 for _ in self._paths(head, tail))

    def _paths(self, start: int, end: int) -> Iterator[tuple[int, ...]]:
        """The simple paths, or the cycles if `start` is `end`, depth first by increasing successor."""
        leads_to_end = networkx.ancestors(self.graph, end) | {end}
        self._spend(sum(degree for _, degree in self.graph.in_degree(leads_to_end)))
        stack: list[tuple[int, ...]] = [(start,)]
        while stack:
            path = stack.pop()
            if len(path) > 1 and path[-1] == end:
                yield path
                continue
            onward = sorted(leads_to_end.intersection(self.graph[path[-1]]), reverse=True)
            self._spend(self.graph.out_degree(path[-1]))
            stack.extend((*path, node) for node in onward if node == end or node not in path)

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise ConvergenceError("the graph has too many cycles to count")
