"""The variables that may separate a pair without contradicting a graph (Li et al., 2019)."""

from collections.abc import Iterable, Set

import numpy as np

from causym.discovery.miic.orientation import End
from causym.discovery.miic.skeleton import Edge, neighbour_sets


class ConsistentSeparators:
    """`heads` holds the graph's arrowheads, or is None if separators need only lie on a path."""

    def __init__(self, count: int, edges: Iterable[Edge], heads: Set[End] | None) -> None:
        neighbours = neighbour_sets(count, edges)
        self._component = np.array([_components(neighbours, removed) for removed in range(count)])
        self._removed = np.eye(count, dtype=bool)
        self._non_children = None
        if heads is not None:
            self._non_children = [
                {z for z in adjacent if (x, z) not in heads or (z, x) in heads}
                for x, adjacent in enumerate(neighbours)
            ]

    def __call__(self, pair: Edge) -> set[int]:
        x, y = pair
        # By Menger's theorem, z is on a simple path from x to y unless one node cuts it off from both.
        component = self._component
        linked = (component == component[:, x, None]) | (component == component[:, y, None]) | self._removed
        separators = set(np.flatnonzero(linked.all(axis=0)).tolist()) - {x, y}
        if self._non_children is not None:
            separators &= self._non_children[x] | self._non_children[y]
        return separators


def _components(neighbours: list[set[int]], removed: int) -> list[int]:
    """A label for each node's connected component, once `removed` has lost its edges."""
    labels = list(range(len(neighbours)))
    unseen = set(labels) - {removed}
    while unseen:
        reached = [unseen.pop()]
        for node in reached:
            labels[node] = reached[0]
            found = neighbours[node] & unseen
            unseen -= found
            reached.extend(found)
    return labels
