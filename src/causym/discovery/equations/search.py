"""From columns to a DAG, and to those of its arrows that could as well point the other way."""

import math
from collections import deque
from collections.abc import Sequence
from functools import cache

import numpy as np

from causym.discovery.equations.columns import Column
from causym.discovery.equations.exact import ExactRelations
from causym.discovery.equations.orders import OrderSearch, ancestors, random_order
from causym.discovery.equations.parents import Families, Family, mask_of, members
from causym.graph.knowledge import Knowledge

# Nats per row that a column may lose on its way to a better place in the order.
_PATIENCE = 0.3
# The order is first sought on this many rows, and then checked on all.
_SCOUTED_ROWS = 1500
# In the units of `Families.work`, per column and per square root of the rows.
_WORK = 18_000
# A direction is undetermined unless the other costs this many nats more.
_MARGIN = 2.0
_MAX_RIVALS = 200


class Search:
    """`parents` holds each column's parents as a bit mask."""

    def __init__(self, columns: Sequence[Column], knowledge: Knowledge, seed: int) -> None:
        names = [column.name for column in columns]
        self._families = Families(columns)
        self._allowed = [
            mask_of(index for index, parent in enumerate(names) if knowledge.allows(parent, child))
            for child in names
        ]
        self._known = [
            mask_of(index for index, parent in enumerate(names) if (parent, child) in knowledge.required)
            for child in names
        ]
        rng = np.random.default_rng(seed)
        scout, rows = self._families, self._families.rows
        if rows > _SCOUTED_ROWS:
            scouted = np.sort(rng.choice(rows, _SCOUTED_ROWS, replace=False))
            scout = Families([column.take(scouted) for column in columns])
        self._exact = ExactRelations(self._families, scout)
        self._solved = self._exact.solve(self._allowed, self._known)
        self._required = [self._solved.get(child, known) for child, known in enumerate(self._known)]
        self.parents = self._improved(scout, self._greedy_parents(scout), rng)
        if scout is not self._families:
            self.parents = self._improved(self._families, self.parents, rng)

    def undetermined(self) -> set[tuple[int, int]]:
        """The arrows that point the other way in a Markov-equivalent DAG of about the same cost."""
        arrows = {(parent, child) for child, mask in enumerate(self.parents) for parent in members(mask)}
        turned = {arrow for start in arrows for arrow in self._turns_from(*start)} & arrows
        # Of two columns that are functions of each other, either may be the cause.
        return turned | {
            (parent, child)
            for parent, child in arrows
            if self._solved.get(child) == 1 << parent
            and 1 << child in self._exact.solutions[parent]
            and self._allowed[parent] >> child & 1
        }

    def _improved(self, families: Families, parents: list[int], rng: np.random.Generator) -> list[int]:
        @cache
        def choose(child: int, before: int) -> Family:
            required = self._required[child]
            if required & ~before:
                return Family(math.inf, required)
            if child in self._solved:
                return Family(0.0, required)
            return families.best(child, before & self._allowed[child], required)

        limit = families.work + _WORK * len(parents) * math.sqrt(families.rows)
        patience = _PATIENCE * min(families.rows, _SCOUTED_ROWS)
        search = OrderSearch(choose, random_order(parents, rng), patience, lambda: families.work > limit)
        # The ends of arrows that this start did not have are the likeliest to be out of place.
        new = [(child, mask & ~parents[child]) for child, mask in enumerate(search.parents)]
        search.improve(rng, sorted({end for child, mask in new if mask for end in (child, *members(mask))}))
        return search.parents

    def _greedy_parents(self, families: Families) -> list[int]:
        """Add the arrow that saves most, for as long as one saves anything without closing a cycle."""
        parents = list(self._required)
        growing = [child for child in range(len(parents)) if child not in self._solved]
        while True:
            above = [ancestors(parents, node) for node in range(len(parents))]
            savings = []
            for child in growing:
                below = mask_of(node for node, mask in enumerate(above) if mask >> child & 1)
                current = families.family(child, parents[child])
                if grown := families.grown(child, current, self._allowed[child] & ~below):
                    savings.append((round(current.cost - grown.cost, 3), child, grown.parents))
            if not savings:
                return parents
            _, child, parents[child] = max(savings)

    def _turns_from(self, parent: int, child: int) -> set[tuple[int, int]]:
        """The arrows turned in a chain of turns that starts with this one, each next to the last.

        Turning an arrow whose ends have the same other parents keeps the independences (Chickering, 1995).
        """
        turned: set[tuple[int, int]] = set()
        seen = {tuple(self.parents)}
        queue = deque([(self.parents, 0.0, parent, child)])
        while queue and len(seen) < _MAX_RIVALS:
            parents, excess, parent, child = queue.popleft()
            if (
                parents[child] != parents[parent] | 1 << parent
                or not self._allowed[parent] >> child & 1
                or {parent, child} & self._solved.keys()
            ):
                continue
            rival = list(parents)
            rival[child], rival[parent] = parents[parent], parents[parent] | 1 << child
            for node in (parent, child):
                excess += self._families.family(node, rival[node]).cost
                excess -= self._families.family(node, parents[node]).cost
            if excess < _MARGIN * self._families.caution and tuple(rival) not in seen:
                seen.add(tuple(rival))
                turned.add((parent, child))
                queue.extend(
                    (rival, excess, tail, head)
                    for head, mask in enumerate(rival)
                    for tail in members(mask)
                    if {tail, head} & {parent, child}
                )
        return turned
