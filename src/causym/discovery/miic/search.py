"""Passes of skeleton and orientation, repeated until the separating sets agree with the graph."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from causym.core.errors import InputError, unknown_name
from causym.discovery.miic.consistency import ConsistentSeparators
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.orientation import (
    End,
    Triple,
    head_log_odds,
    head_probability,
    unshielded_triples,
)
from causym.discovery.miic.skeleton import Edge, Skeleton, dependent_pairs, find_skeleton

Consistent = Literal["no", "orientation", "skeleton"]
Latent = Literal["no", "orientation", "yes"]


def check_count(option: str, value: object, lowest: int, highest: float = float("inf")) -> None:
    if (
        isinstance(value, bool)
        or not hasattr(value, "__index__")
        or not lowest <= value.__index__() <= highest
    ):
        limits = f"of at least {lowest}" if highest == float("inf") else f"from {lowest} to {highest}"
        raise InputError(f"{option} must be a whole number {limits}, not {value!r}")


@dataclass(frozen=True)
class Settings:
    consistent: Consistent
    latent: Latent
    propagation: bool
    orientation_ratio: float
    max_passes: int

    def __post_init__(self) -> None:
        for option, words in (("consistent", get_args(Consistent)), ("latent", get_args(Latent))):
            if (word := getattr(self, option)) not in words:
                if isinstance(word, bool):
                    raise InputError(f"{option} takes one of {words}, not {word}; in YAML, quote the word")
                raise unknown_name(option, word, words)
        if self.propagation not in (True, False):
            raise InputError(f"propagation must be true or false, not {self.propagation!r}")
        if not (isinstance(self.orientation_ratio, Real) and 0 < self.orientation_ratio <= 1):
            raise InputError(
                f"orientation_ratio must be above 0 and at most 1, not {self.orientation_ratio!r}"
            )
        check_count("max_passes", self.max_passes, 1)


@dataclass(frozen=True)
class Pass:
    skeleton: Skeleton
    triples: list[Triple]
    log_odds: dict[End, float]
    edges: frozenset[Edge]
    heads: frozenset[End]

    def marks(self, pair: Edge) -> tuple[bool, bool, bool]:
        return pair in self.edges, pair in self.heads, pair[::-1] in self.heads


def run_passes(estimator: Estimator, settings: Settings) -> tuple[list[Pass], int | None]:
    """Every pass, and how many of the last ones form a cycle (None if no graph was seen twice)."""
    count = len(estimator.columns)
    pairs = dependent_pairs(estimator)
    if settings.consistent == "no":
        return [_run_pass(estimator, settings, pairs, lambda pair: set(range(count)) - set(pair))], None

    use_heads = settings.consistent == "orientation" and settings.latent != "yes"
    edges: Set[Edge] = frozenset(pairs)
    heads: Set[End] = frozenset()
    passes: list[Pass] = []
    seen: dict[tuple[Set[Edge], Set[End]], int] = {}
    # The first pass has no earlier one to agree with, so it does not count towards the limit.
    while len(passes) <= settings.max_passes:
        allowed = ConsistentSeparators(count, edges, heads if use_heads else None)
        passes.append(_run_pass(estimator, settings, pairs, allowed))
        edges, heads = passes[-1].edges, passes[-1].heads
        if cycle_length := len(passes) - seen.setdefault((edges, heads), len(passes)):
            return passes, cycle_length
    return passes, None


def _run_pass(
    estimator: Estimator, settings: Settings, pairs: Sequence[Edge], allowed: Callable[[Edge], set[int]]
) -> Pass:
    skeleton = find_skeleton(estimator, pairs, allowed, neighbours_only=settings.latent != "yes")
    triples = unshielded_triples(estimator, skeleton)
    log_odds = head_log_odds(triples, settings.latent != "no", settings.propagation)
    probabilities = {end: head_probability(score) for end, score in log_odds.items()}
    heads = frozenset(end for end, p in probabilities.items() if (1 - p) / p < settings.orientation_ratio)
    return Pass(skeleton, triples, log_odds, frozenset(skeleton.edges), heads)
