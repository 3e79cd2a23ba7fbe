"""Passes of skeleton and orientation, repeated until the separating sets agree with the graph."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from causym.discovery.miic.consistency import ConsistentSeparators
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.orientation import End, Triple, head_log_odds, head_probability, unshielded_triples
from causym.discovery.miic.settings import Settings
from causym.discovery.miic.skeleton import Edge, Skeleton, SkeletonSearch
from causym.discovery.miic.workers import Workers


@dataclass(frozen=True)
class Pass:
    skeleton: Skeleton
    triples: list[Triple]
    log_odds: dict[End, float]
    edges: frozenset[Edge]
    heads: frozenset[End]

    def marks(self, pair: Edge) -> tuple[bool, bool, bool]:
        return pair in self.edges, pair in self.heads, pair[::-1] in self.heads


def run_passes(estimator: Estimator, workers: Workers, settings: Settings) -> tuple[list[Pass], int | None]:
    """Every pass, and how many of the last ones form a cycle (None if no graph was seen twice)."""
    count = len(estimator.columns)
    search = SkeletonSearch(estimator, workers, neighbours_only=settings.latent != "yes")

    def run_pass(allowed: Callable[[Edge], set[int]]) -> Pass:
        skeleton = search.run(allowed)
        triples = unshielded_triples(estimator, workers, skeleton)
        log_odds = head_log_odds(triples, settings.latent != "no", settings.propagation)
        probabilities = {end: head_probability(score) for end, score in log_odds.items()}
        heads = frozenset(end for end, p in probabilities.items() if (1 - p) / p < settings.orientation_ratio)
        return Pass(skeleton, triples, log_odds, frozenset(skeleton.edges), heads)

    if settings.consistent == "no":
        return [run_pass(lambda pair: set(range(count)) - set(pair))], None

    use_heads = settings.consistent == "orientation" and settings.latent != "yes"
    edges: Set[Edge] = frozenset(search.pairs)
    heads: Set[End] = frozenset()
    passes: list[Pass] = []
    seen: dict[tuple[Set[Edge], Set[End]], int] = {}
    # The first pass has no earlier one to agree with, so it does not count towards the limit.
    while len(passes) <= settings.max_passes:
        passes.append(run_pass(ConsistentSeparators(count, edges, heads if use_heads else None)))
        edges, heads = passes[-1].edges, passes[-1].heads
        if cycle_length := len(passes) - seen.setdefault((edges, heads), len(passes)):
            return passes, cycle_length
    return passes, None
