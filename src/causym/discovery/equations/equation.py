"""The terms on offer to a column's equation, and the result of fitting them."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from causym.discovery.equations.columns import Column
from causym.discovery.equations.terms import Design, Floats, Selection

# Nats to pay for a block that is not a parent's own curve.
EXTRA_PRICE = 2.0
# Times the logarithm of the number of rows. The BIC has 0.5.
_TERM_PRICE = 0.4
# Products of curves are offered for this many parents, and plain products for the rest.
_LEADING_PARENTS = 4
_PRODUCT_ORDERS = ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0))


class Mechanism(NamedTuple):
    """`leftovers` are scores of the fit, row by row: a column that predicts one is a parent worth trying.

    `strengths` gives each parent's largest t statistic squared. `unexplained` is a share of the variance.
    """

    cost: float
    leftovers: list[Floats]
    strengths: Floats
    unexplained: float = 1.0


class Equation:
    """A curve of each parent, and products of each pair of parents."""

    def __init__(self, child: Column, parents: Sequence[Column]) -> None:
        rows, leading = child.rows, _leading(child, parents)
        self.rows, self.parents = rows, parents
        self.term_price = _TERM_PRICE * math.log(rows)
        blocks = [block for parent in parents for block in parent.blocks]
        members = [(index, index) for index, parent in enumerate(parents) for _ in parent.blocks]
        prices = [0.0] * len(blocks)
        for first, second in combinations(range(len(parents)), 2):
            blocks.append(_products(parents[first], parents[second], {first, second} <= leading))
            members.append((first, second))
            prices.append(EXTRA_PRICE)
        self.design = Design(rows, blocks, prices, self.term_price)
        self._members = [pair for pair, block in zip(members, blocks, strict=True) for _ in range(len(block))]

    def strengths(self, selection: Selection) -> Floats:
        strengths = [0.0] * len(self.parents)
        for term, strength in zip(selection.used[1:].tolist(), selection.strengths[1:].tolist(), strict=True):
            for member in self._members[term - 1]:
                strengths[member] = max(strengths[member], strength)
        return np.array(strengths)


def _leading(child: Column, parents: Sequence[Column]) -> set[int]:
    """The parents that say most alone. They keep their terms when a weaker one joins them."""
    indices = list(range(len(parents)))
    if len(parents) > _LEADING_PARENTS:
        line = child.blocks[-1][0]
        indices.sort(key=lambda index: -round(np.linalg.norm(parents[index].blocks[-1] @ line).item(), 3))
    return set(indices[:_LEADING_PARENTS])


def _products(first: Column, second: Column, curved: bool) -> Floats:
    products = [first.blocks[0][0] * second.blocks[0][0]]
    if curved:
        left, right = first.blocks[-1], second.blocks[-1]
        on_logs = len(first.blocks) + len(second.blocks) > 2
        orders = _PRODUCT_ORDERS if on_logs else _PRODUCT_ORDERS[1:]
        products += [left[i] * right[j] for i, j in orders if i < len(left) and j < len(right)]
    return np.array(products)
