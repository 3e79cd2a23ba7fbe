"""Search for the causal order under which the columns, each with its best parents, cost least."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from causym.discovery.equations.parents import TIE, Family, members

# The family of a column, given the set of columns before it. Its cost is infinite if that cannot be.
Choose = Callable[[int, int], Family]


def ancestors(parents: Sequence[int], node: int) -> int:
    found, frontier = 0, parents[node]
    while frontier:
        found |= frontier
        reached = 0
        for member in members(frontier):
            reached |= parents[member]
        frontier = reached & ~found
    return found


def random_order(parents: Sequence[int], rng: np.random.Generator) -> list[int]:
    """One of the orders in which every parent comes before its children."""
    waiting, placed, order = rng.permutation(len(parents)).tolist(), 0, []
    while waiting:
        node = next(node for node in waiting if not parents[node] & ~placed)
        waiting.remove(node)
        order.append(node)
        placed |= 1 << node
    return order


class OrderSearch:
    """Local search from a given order, until nothing helps or the work allowed is `spent`.

    A column stops on its way to another place once it has lost `patience` nats.
    """

    def __init__(self, choose: Choose, order: list[int], patience: float, spent: Callable[[], bool]) -> None:
        self._choose, self._patience, self._spent = choose, patience, spent
        self.order = order
        self.cost = self._cost_of(order)

    @property
    def parents(self) -> list[int]:
        parents, before = [0] * len(self.order), 0
        for node in self.order:
            parents[node] = self._choose(node, before).parents
            before |= 1 << node
        return parents

    def improve(self, rng: np.random.Generator, first: Sequence[int] = ()) -> None:
        """Descend, starting with some columns. Then turn each arrow in turn and descend from there."""
        self._descend(first)
        self._descend(range(len(self.order)))
        tried: set[tuple[int, int]] = set()
        while not self._spent():
            parents = self.parents
            arrows = [(parent, child) for child, mask in enumerate(parents) for parent in members(mask)]
            if not (untried := [arrow for arrow in arrows if arrow not in tried]):
                return
            parent, child = untried[rng.integers(len(untried))]
            tried.add((parent, child))
            trial = OrderSearch(
                self._choose, _turned(parents, parent, child, rng), self._patience, self._spent
            )
            if trial.cost < math.inf:
                changed = [node for node, mask in enumerate(trial.parents) if mask != parents[node]]
                near = {member for node in changed for member in members(parents[node] | 1 << node)}
                # The turned pair moves last, or it would only turn back.
                trial._descend([*sorted(near - {parent, child}), parent, child])
            if trial.cost < self.cost - TIE:
                self.order, self.cost = trial.order, trial.cost
                self._descend(range(len(self.order)))
                tried = {(first, second) for first, second in tried if not {first, second} & near}

    def _cost_of(self, order: Sequence[int]) -> float:
        cost, before = 0.0, 0
        for node in order:
            cost += self._choose(node, before).cost
            before |= 1 << node
        return cost

    def _descend(self, nodes: Sequence[int]) -> None:
        while sum(self._move(node) for node in nodes if not self._spent()):
            pass

    def _move(self, node: int) -> bool:
        """Put a column in its best place. Passing another column changes the parents of those two alone."""
        choose, order, bit = self._choose, self.order, 1 << node
        start = order.index(node)
        earlier = sum(1 << other for other in order[:start])
        best_change, best_place = -TIE, start
        for step, places in ((-1, range(start - 1, -1, -1)), (1, range(start + 1, len(order)))):
            before, others_change = earlier, -choose(node, earlier).cost
            for place in places:
                other = order[place]
                common = before & ~(1 << other)
                others_change += step * (choose(other, common).cost - choose(other, common | bit).cost)
                before ^= 1 << other
                change = others_change + choose(node, before).cost
                if change < best_change - TIE:
                    best_change, best_place = change, place
                if not change < self._patience:
                    break
        if best_place == start:
            return False
        order.insert(best_place, order.pop(start))
        self.cost += best_change
        return True


def _turned(parents: Sequence[int], parent: int, child: int, rng: np.random.Generator) -> list[int]:
    """An order with the child before the parent, which keeps every arrow but those that prevent it."""
    kept = list(parents)
    for other in members(parents[child]):
        if other == parent or ancestors(parents, other) >> parent & 1:
            kept[child] ^= 1 << other
    kept[parent] |= 1 << child
    return random_order(kept, rng)
