"""Removing the edges whose dependence other variables explain."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

from causym.discovery.miic.contributors import Contributor, best_contributor
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.sampler import Variables
from causym.discovery.miic.workers import Workers

Edge = tuple[int, int]  # the lower number first
Step = tuple[Edge, Variables]  # an edge, and its contributors with the next one included

_LOOKAHEAD_PER_THREAD = 32


@dataclass(frozen=True)
class Skeleton:
    edges: list[Edge]  # in the order in which their triples are listed
    contributors: dict[Edge, Variables]  # of every dependent pair: its separating set if it has no edge


def neighbour_sets(count: int, edges: Iterable[Edge]) -> list[set[int]]:
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for x, y in edges:
        neighbours[x].add(y)
        neighbours[y].add(x)
    return neighbours


class SkeletonSearch:
    """Every search starts from `pairs`, those that are dependent when nothing is given."""

    def __init__(self, estimator: Estimator, workers: Workers, neighbours_only: bool) -> None:
        self._estimator = estimator
        self._workers = workers
        self._neighbours_only = neighbours_only
        self._best_contributor = cache(partial(best_contributor, estimator))
        count = len(estimator.columns)
        workers.map(lambda x: [estimator.estimate(x, y) for y in range(x + 1, count)], range(count))
        self.pairs = [pair for pair in combinations(range(count), 2) if not self._separated(pair, ())]

    def run(self, allowed: Callable[[Edge], set[int]]) -> Skeleton:
        """Collect contributors among the `allowed`, the best first, and remove the edges they explain."""
        neighbours = neighbour_sets(len(self._estimator.columns), self.pairs)
        candidates = {edge: allowed(edge) for edge in self.pairs}
        collected: dict[Edge, Variables] = dict.fromkeys(self.pairs, ())

        def search(step: Step) -> Contributor | None:
            (x, y), given = step
            remaining = candidates[x, y].difference(given)
            if self._neighbours_only:
                remaining &= neighbours[x] | neighbours[y]
            return self._best_contributor(x, y, given, tuple(sorted(remaining)))

        firsts = zip(self.pairs, self._workers.map(search, collected.items()), strict=True)
        queue: list[tuple[float, Step]] = sorted(
            (-best.score, (edge, (best.variable,))) for edge, best in firsts if best
        )
        prepared: set[Step] = set()
        while queue:
            (x, y), given = step = queue[0][1]
            collected[x, y] = given
            best = None
            if self._separated(*step):
                neighbours[x].remove(y)
                neighbours[y].remove(x)
            else:
                if self._workers.threads > 1 and step not in prepared:
                    waiting = [later for _, later in sorted(queue) if later not in prepared]
                    prepared.update(self._look_ahead(search, waiting))
                best = search(step)
            heapq.heappop(queue)
            if best:
                heapq.heappush(queue, (-best.score, ((x, y), (*given, best.variable))))

        edges = [(x, y) for x, y in self.pairs if y in neighbours[x]]
        if any(collected.values()):
            information = {
                (x, y): self._estimator.estimate(x, y, collected[x, y]).information for x, y in edges
            }
            edges.sort(key=lambda edge: -information[edge])
        return Skeleton(edges, collected)

    def _separated(self, edge: Edge, given: Variables) -> bool:
        return self._estimator.estimate(*edge, given).shifted <= 0

    def _look_ahead(self, search: Callable[[Step], object], waiting: list[Step]) -> list[Step]:
        """Edges must be served in turn, but most estimates that the next ones need can be made together."""
        batch = [step for step in waiting if not self._separated(*step)]
        del batch[_LOOKAHEAD_PER_THREAD * self._workers.threads :]
        self._workers.map(search, batch)
        return batch
