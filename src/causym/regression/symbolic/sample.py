"""The rows that a stage of the search works on, and what is known of the whole table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causym.formula.evaluation import values
from causym.formula.functions import Array
from causym.formula.intervals import Box
from causym.formula.tree import Formula

SEARCH_ROWS = 1000
_EXACT = 1e-26
_MARGIN = 0.25  # standard deviations past the range in which a formula should still behave


@dataclass(frozen=True)
class Sample:
    """Rows in a fixed shuffled order, so that any head is a fair sample of them."""

    names: tuple[str, ...]
    inputs: Array  # a row per variable
    target: Array
    box: Box  # the range of each input
    wider_box: Box
    variance: float
    span: float
    floor: float  # the loss, relative to the variance, that rounding alone can explain

    @classmethod
    def of(cls, names: Sequence[str], inputs: Array, target: Array) -> Sample:
        """The table's rows, in an order that does not depend on the order they came in."""
        order = np.lexsort((*inputs, target))[np.random.default_rng(0).permutation(len(target))]
        if len(order) > SEARCH_ROWS:
            # The search must see each column's extremes: they may be the only rows where it varies.
            table = np.vstack([inputs, target])[:, order]
            extremes = np.union1d(table.argmin(axis=1), table.argmax(axis=1))
            extremes = extremes[extremes >= SEARCH_ROWS][: SEARCH_ROWS // 10]
            order = np.insert(np.delete(order, extremes), SEARCH_ROWS - len(extremes), order[extremes])
        inputs, target = np.ascontiguousarray(inputs[:, order]), target[order]
        low, high, spread = inputs.min(axis=1), inputs.max(axis=1), inputs.std(axis=1)
        # A long tail will throw new rows further out than a short one.
        tails = np.abs(np.quantile(inputs, [0.01, 0.99], axis=1) - [low, high])
        below, above = np.maximum(_MARGIN * spread, tails)
        rounding = 30 * np.finfo(float).eps ** 2
        from_inputs = min(rounding * np.max((inputs.mean(axis=1) / spread) ** 2), 1e-16)
        from_target = min(rounding * np.mean(target**2) / target.var(), 1e-4)

        def box(start: Array, end: Array) -> Box:
            return dict(zip(names, zip(start.tolist(), end.tolist(), strict=True), strict=True))

        return cls(
            tuple(names),
            inputs,
            target,
            box=box(low, high),
            wider_box=box(low - below, high + above),
            variance=float(target.var()),
            span=float(np.ptp(target)),
            floor=float(max(_EXACT, from_inputs, from_target)),
        )

    def head(self, rows: int) -> Sample:
        if rows >= len(self):
            return self
        return replace(self, inputs=self.inputs[:, :rows].copy(), target=self.target[:rows])

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def positive(self) -> frozenset[str]:
        return frozenset(name for name, (low, _) in self.box.items() if low >= 0)

    @cached_property
    def columns(self) -> dict[str, Array]:
        return dict(zip(self.names, self.inputs, strict=True))

    def evaluate(self, formula: Formula) -> Array:
        return np.full(len(self), values(formula, self.columns))
