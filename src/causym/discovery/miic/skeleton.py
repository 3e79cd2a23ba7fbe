"""Removing the edges whose dependence other variables explain."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from causym.discovery.miic.contributors import Contributor, best_contributor
from causym.discovery.miic.estimator import Estimator, Variables

Edge = tuple[int, int]  # the lower number first

_LOOKAHEAD_PER_THREAD = 16


@dataclass(frozen=True)
class Skeleton:
    edges: list[Edge]  # in the order in which their triples are listed
    contributors: dict[Edge, Variables]  # of every dependent pair: its separating set if it has no edge


def dependent_pairs(estimator: Estimator) -> list[Edge]:
    """The pairs that are dependent when nothing is given."""
    count = len(estimator.columns)
    shifted = estimator.map(
        lambda x: [estimator.estimate(x, y).shifted for y in range(x + 1, count)], range(count)
    )
    return [(x, y) for x, y in combinations(range(count), 2) if shifted[x][y - x - 1] > 0]


def neighbour_sets(count: int, edges: Iterable[Edge]) -> list[set[int]]:
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for x, y in edges:
        neighbours[x].add(y)
        neighbours[y].add(x)
    return neighbours


def find_skeleton(
    estimator: Estimator, pairs: Sequence[Edge], allowed: Callable[[Edge], set[int]], neighbours_only: bool
) -> Skeleton:
    """Collect contributors for the `pairs`, the best first, and remove each edge that they explain."""
    neighbours = neighbour_sets(len(estimator.columns), pairs)
    candidates = {edge: allowed(edge) for edge in pairs}
    collected: dict[Edge, Variables] = dict.fromkeys(pairs, ())

    def separated(edge: Edge, given: Variables) -> bool:
        return estimator.estimate(*edge, given).shifted <= 0

    def search(edge: Edge, given: Variables) -> Contributor | None:
        # Edges only ever go, so a candidate that has stopped being a neighbour never returns.
        remaining = candidates[edge].difference(given)
        if neighbours_only:
            remaining &= neighbours[edge[0]] | neighbours[edge[1]]
        return best_contributor(estimator, *edge, given, remaining)

    firsts = zip(pairs, estimator.map(lambda edge: search(edge, ()), pairs), strict=True)
    queue = sorted((-best.score, edge, (best.variable,)) for edge, best in firsts if best)
    any_open = bool(queue)
    prepared: set[tuple[Edge, Variables]] = set()
    while queue:
        if estimator.threads > 1 and queue[0][1:] not in prepared and not separated(*queue[0][1:]):
            # Edges must be served in turn, but the estimates that the next ones need can be made ahead.
            waiting = (entry[1:] for entry in sorted(queue) if entry[1:] not in prepared)
            batch = [step for step in waiting if not separated(*step)]
            batch = batch[: _LOOKAHEAD_PER_THREAD * estimator.threads]
            estimator.map(lambda step: search(*step), batch)
            prepared.update(batch)
        _, edge, given = heapq.heappop(queue)
        collected[edge] = given
        if separated(edge, given):
            neighbours[edge[0]].remove(edge[1])
            neighbours[edge[1]].remove(edge[0])
        elif best := search(edge, given):
            heapq.heappush(queue, (-best.score, edge, (*given, best.variable)))

    edges = [(x, y) for x, y in pairs if y in neighbours[x]]
    if any_open:
        edges.sort(key=lambda edge: -estimator.estimate(*edge, collected[edge]).information)
    return Skeleton(edges, collected)
