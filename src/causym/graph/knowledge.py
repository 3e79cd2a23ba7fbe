"""What is known about a graph before looking at the data."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from causym.core.errors import InputError, unknown_name
from causym.graph.extension import find_cycle
from causym.graph.graph import Graph, Pair

Names = Iterable[Iterable[str]]


@dataclass(frozen=True, init=False)
class Knowledge:
    """Arrows that must or must not be in a graph, as (parent, child) pairs.

    `tiers` are lists of names, earliest first. No arrow goes from a later tier to an earlier one, and a
    column in no tier is free.
    """

    required: frozenset[Pair]
    forbidden: frozenset[Pair]
    tiers: tuple[tuple[str, ...], ...]
    _tier_of: dict[str, int] = field(compare=False, repr=False)

    def __init__(
        self,
        required: Iterable[Iterable[str]] = (),
        forbidden: Iterable[Iterable[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
    ) -> None:
        object.__setattr__(self, "required", _pairs("required", required))
        object.__setattr__(self, "forbidden", _pairs("forbidden", forbidden))
        object.__setattr__(self, "tiers", _name_lists("tiers", "lists of names", tiers))
        object.__setattr__(self, "_tier_of", {})
        for index, tier in enumerate(self.tiers):
            for name in tier:
                if self._tier_of.setdefault(name, index) != index:
                    raise InputError(f"{name!r} is in two tiers")

    def __bool__(self) -> bool:
        return bool(self.required or self.forbidden or self.tiers)

    def check(self, columns: Iterable[str]) -> None:
        """Refuse names that are not among `columns`, and knowledge that no DAG can obey."""
        columns = [str(column) for column in columns]
        for option, groups in (
            ("required", self.required),
            ("forbidden", self.forbidden),
            ("tiers", self.tiers),
        ):
            if unknown := {name for group in groups for name in group}.difference(columns):
                raise unknown_name(f"column in {option}", min(unknown), columns)
        if cycle := find_cycle(columns, self.required):
            path = " -> ".join([*(parent for parent, _ in cycle), cycle[0][0]])
            raise InputError(f"the required arrows form a cycle: {path}")
        for parent, child in sorted(self.required):
            if (parent, child) in self.forbidden:
                raise InputError(f"the arrow {parent!r} -> {child!r} is both required and forbidden")
            if not self.allows(parent, child):
                raise InputError(f"the required arrow {parent!r} -> {child!r} points to an earlier tier")

    def allows(self, parent: str, child: str) -> bool:
        """Whether the arrow is not forbidden, against the tiers, or the reverse of a required one."""
        return (
            parent != child
            and (parent, child) not in self.forbidden
            and (child, parent) not in self.required
            and self._tier_of.get(parent, -math.inf) <= self._tier_of.get(child, math.inf)
        )

    def impose(self, graph: Graph) -> Graph:
        """The graph, changed so that it obeys, and so that `extend` makes of it a DAG that obeys.

        Required arrows are added. An edge of any kind that may point only one way is pointed that way, and
        one that may point neither way is dropped. Each cycle then loses its least certain arrow that is not
        required, and a turned arrow is the least certain of all. Empty knowledge changes nothing.
        """
        self.check(graph.nodes)
        if not self:
            return graph
        arrows, free = set(self.required), set()
        for edge in graph.arrows | graph.undirected | graph.bidirected:
            ways = [way for way in (edge, edge[::-1]) if self.allows(*way)]
            if len(ways) == 2:
                free.add(edge)
            else:
                arrows.update(ways)
        arrows |= free & graph.arrows

        def firmness(arrow: Pair) -> tuple[bool, float, Pair]:
            return arrow in graph.arrows, graph.certainty.get(arrow, math.inf), arrow

        while cycle := find_cycle(sorted(graph.nodes), arrows):
            arrows.remove(min(set(cycle) - self.required, key=firmness))
        certainty = {
            arrow: odds for arrow, odds in graph.certainty.items() if arrow in arrows - self.required
        }
        return Graph(graph.nodes, arrows, free & graph.undirected, free & graph.bidirected, certainty)


def _name_lists(option: str, expected: str, given: Any) -> tuple[tuple[str, ...], ...]:
    def items(value: Any) -> list[Any]:
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise InputError(f"{option} must be a list of {expected}, and {value!r} does not fit that")
        return list(value)

    return tuple(tuple(map(str, items(group))) for group in items(given))


def _pairs(option: str, given: Any) -> frozenset[Pair]:
    groups = _name_lists(option, "(parent, child) pairs", given)
    for group in groups:
        if len(group) != 2 or group[0] == group[1]:
            raise InputError(f"{option} must be a list of pairs of two columns, and {group!r} is not one")
    return frozenset((parent, child) for parent, child in groups)
