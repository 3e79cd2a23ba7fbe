"""Orienting a skeleton from the three-point information of its unshielded triples.

The belief that an edge end is an arrowhead is held as log-odds: positive for a head, negative for a tail.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from causym.discovery.miic.contributors import three_point
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.skeleton import Skeleton
from causym.discovery.miic.workers import Workers

End = tuple[int, int]  # (a, b) is the end at b of the edge between a and b


class Triple(NamedTuple):
    """a - middle - b, with a and b not adjacent. Negative evidence speaks for a collider."""

    a: int
    middle: int
    b: int
    evidence: float


def unshielded_triples(estimator: Estimator, workers: Workers, skeleton: Skeleton) -> list[Triple]:
    """The triples, by the rank of their first edge and then of their second."""
    incident = defaultdict(list)
    for rank, (x, y) in enumerate(skeleton.edges):
        incident[x].append((rank, y))
        incident[y].append((rank, x))
    adjacent = set(skeleton.edges)
    ranked = sorted(
        (first, second, a, middle, b)
        for middle, edges in incident.items()
        for (first, a), (second, b) in combinations(edges, 2)
        if (min(a, b), max(a, b)) not in adjacent
    )

    def weigh(nodes: tuple[int, int, int]) -> Triple:
        a, middle, b = nodes
        separators = skeleton.contributors.get((min(a, b), max(a, b)), ())
        given = tuple(variable for variable in separators if variable != middle)
        return Triple(a, middle, b, three_point(estimator, a, b, middle, given))

    return workers.map(weigh, [entry[2:] for entry in ranked])


def head_probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700)))


def head_log_odds(triples: Sequence[Triple], latent: bool, propagation: bool) -> dict[End, float]:
    """The score of each edge end that is in a triple. With `latent`, a head does not imply a tail."""
    beliefs = [_Belief(triple, latent, propagation) for triple in triples]
    holders = defaultdict(list)
    for belief in beliefs:
        for end in belief.score:
            holders[end].append(belief)

    waiting, reorder = list(beliefs), True
    while waiting:
        if reorder:
            waiting.sort(key=attrgetter("priority"), reverse=True)
        if waiting[0].priority <= 0:
            break
        retiring, reorder = waiting.pop(0), False
        for end in retiring.retire():
            for belief in holders[end]:
                if not belief.retired:
                    belief.hear(end, retiring.score[end], retiring.score[end[::-1]])
                    reorder |= belief.infer()

    # As in the R package, probabilities are compared, so scores beyond about ±37 tie and the first wins.
    return {
        end: max((belief.score[end] for belief in held), key=lambda s: abs(head_probability(s) - 0.5))
        for end, held in holders.items()
    }


class _Belief:
    """One triple's own copy of the scores of its four ends. The inner ends are those at its middle."""

    def __init__(self, triple: Triple, latent: bool, propagation: bool) -> None:
        self._evidence = triple.evidence
        self._latent = latent
        self._propagation = propagation
        first, second = (triple.a, triple.middle), (triple.b, triple.middle)
        self._other_inner = {first: second, second: first}
        self._fixed: set[End] = set()
        self.score = dict.fromkeys((first, second, first[::-1], second[::-1]), 0.0)
        self.priority = 0.0
        self.retired = False
        if triple.evidence < 0:
            self.priority = math.log1p(math.exp(triple.evidence)) - triple.evidence - math.log(2)
            for inner in self._other_inner:
                self._suggest(inner, self.priority)

    def retire(self) -> list[End]:
        """Stop changing, and return the inner ends whose edges are to be announced."""
        self.retired = True
        announced = []
        for inner, other in self._other_inner.items():
            if inner in self._fixed:
                continue
            if self._evidence <= 0 and self.score[other] < 0:
                self.score[inner] = 0.0
                self._forget(inner[::-1])
            else:
                announced.append(inner)
        return announced

    def hear(self, end: End, score: float, opposite_score: float) -> None:
        """Take over another triple's scores for an edge."""
        opposite = end[::-1]
        self.score[end] = score
        self._fixed.add(end)
        if self._implies_opposite(score):
            self.score[opposite] = opposite_score
            self._fixed.add(opposite)
        elif opposite not in self._other_inner:
            self._forget(opposite)

    def infer(self) -> bool:
        """Carry a single fixed inner head over to the other edge. Return whether that set the priority."""
        fixed = [inner for inner in self._other_inner if inner in self._fixed]
        if len(fixed) != 1 or self.score[fixed[0]] <= 0 or self._evidence == 0:
            return False
        low, high = sorted((self.score[fixed[0]], abs(self._evidence)))
        both_hold = low - math.log1p(math.exp(low - high) + math.exp(-high))
        other = self._other_inner[fixed[0]]
        if both_hold <= abs(self.score[other]):
            return False
        self.priority = both_hold
        self._suggest(other, both_hold if self._evidence < 0 else -both_hold)
        return True

    def _implies_opposite(self, score: float) -> bool:
        return (score > 0 and not self._latent) or (score < 0 and self._propagation)

    def _suggest(self, inner: End, score: float) -> None:
        self.score[inner] = score
        outer = inner[::-1]
        if self._implies_opposite(score) and outer not in self._fixed:
            self.score[outer] = (min if score > 0 else max)(self.score[outer], -score)

    def _forget(self, end: End) -> None:
        if end not in self._fixed:
            self.score[end] = 0.0
