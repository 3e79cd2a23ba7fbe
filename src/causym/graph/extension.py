"""From a partially directed graph to a DAG (Dor and Tarsi, 1992)."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Literal

from causym.core.errors import unknown_name
from causym.graph.graph import Graph, Pair

Fallback = Literal["fewest_changes", "random_order"]


@dataclass(frozen=True)
class Extension:
    """A DAG with the given skeleton, and the rule that made it: `dor_tarsi` or a fallback."""

    dag: Graph
    rule: Literal["dor_tarsi"] | Fallback


def extend(graph: Graph, fallback: Fallback = "fewest_changes", seed: int = 0) -> Extension:
    """Direct every edge, keeping the arrows and adding no cycle or unshielded collider if that can be done.

    Bidirected edges count as undirected. Where no such DAG exists, `fewest_changes` reverses the
    least certain arrow of each cycle and adds few colliders; `random_order` discards all arrows and
    directs the skeleton along an order drawn from `seed`, as pcalg does.
    """
    if fallback not in ("fewest_changes", "random_order"):
        raise unknown_name("fallback", fallback, ("fewest_changes", "random_order"))
    order, consistent = _eliminate(graph)
    if not consistent and fallback == "random_order":
        order = random.Random(seed).sample(graph.nodes, len(graph.nodes))
    rank = {node: index for index, node in enumerate(order)}
    arrows = [(min(pair, key=rank.__getitem__), max(pair, key=rank.__getitem__)) for pair in graph.skeleton]
    return Extension(Graph(graph.nodes, arrows), "dor_tarsi" if consistent else fallback)


def find_cycle(nodes: Iterable[str], arrows: Iterable[Pair]) -> list[Pair]:
    """The arrows of one directed cycle, or none."""
    parents: dict[str, list[str]] = {node: [] for node in nodes}
    for parent, child in sorted(arrows):
        parents[child].append(parent)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return list(pairwise(error.args[1]))
    return []


def _eliminate(graph: Graph) -> tuple[list[str], bool]:
    """A causal order built from the last node backwards, and whether it is a consistent extension."""
    arrows = set(graph.arrows)
    # An arrow set free here ends up reversed only if the other arrows force that.
    while cycle := find_cycle(graph.nodes, arrows):
        arrows.remove(min(cycle, key=lambda arrow: (graph.certainty.get(arrow, math.inf), arrow)))
    consistent = arrows == graph.arrows

    neighbours: dict[str, set[str]] = {node: set() for node in graph.nodes}
    for first, second in graph.skeleton:
        neighbours[first].add(second)
        neighbours[second].add(first)

    def new_colliders(sink: str) -> int:
        return sum(
            first < second
            and second not in neighbours[first]
            and not {(first, sink), (second, sink)} <= arrows
            for first in neighbours[sink]
            for second in neighbours[sink]
        )

    order = []
    while neighbours:
        sinks = (
            node for node in neighbours if all((node, other) not in arrows for other in neighbours[node])
        )
        last = min(sinks, key=new_colliders)
        consistent &= new_colliders(last) == 0
        for other in neighbours.pop(last):
            neighbours[other].remove(last)
        order.append(last)
    return order[::-1], consistent
