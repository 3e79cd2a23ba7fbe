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
# Among more parents than this, only plain products are tried.
_FEW_PARENTS = 4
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

    def __init__(self, rows: int, parents: Sequence[Column]) -> None:
        self.rows, self.parents = rows, parents
        self.term_price = _TERM_PRICE * math.log(rows)
        blocks = [block for parent in parents for block in parent.blocks]
        members = [(index, index) for index, parent in enumerate(parents) for _ in parent.blocks]
        prices = [0.0] * len(blocks)
        for first, second in combinations(range(len(parents)), 2):
            blocks.append(_products(parents[first], parents[second], len(parents) <= _FEW_PARENTS))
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


def _products(first: Column, second: Column, curved: bool) -> Floats:
    products = [first.blocks[0][0] * second.blocks[0][0]]
    if curved:
        left, right = first.blocks[-1], second.blocks[-1]
        on_logs = len(first.blocks) + len(second.blocks) > 2
        orders = _PRODUCT_ORDERS if on_logs else _PRODUCT_ORDERS[1:]
        products += [left[i] * right[j] for i, j in orders if i < len(left) and j < len(right)]
    return np.array(products)
