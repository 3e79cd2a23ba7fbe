"""Fitting and rewarding expressions, each only once."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causym.formula.fitting import Template
from causym.formula.functions import Array
from causym.formula.tree import Formula, number
from causym.regression.policy.language import Language, Tokens

_SEARCH_ITERATIONS, _SEARCH_TOLERANCE = 20, 1e-4
_FINALISTS_PER_SIZE = 3
_ROUNDING = 1e-20  # of the target's variance


class Judge:
    """Scores on the rows `subsample`. `samples` counts every request, cached or not."""

    def __init__(self, language: Language, table: pd.DataFrame, target: Array, subsample: np.ndarray) -> None:
        self._language = language
        self._rows = {name: row for row, name in enumerate(table.columns)}
        self._inputs, self._target = np.array(table.to_numpy().T, order="C"), np.array(target)
        self._subsample = np.ascontiguousarray(self._inputs[:, subsample]), target[subsample]
        self._variance = float(target.var())
        self._rewards: dict[Tokens, float] = {}
        self.losses: dict[str, float] = {}
        self._fitted: dict[int, list[tuple[float, Template]]] = defaultdict(list)
        self.samples = 0
        self.solved = False

    def rewards(self, batch: Sequence[Tokens]) -> Array:
        self.samples += len(batch)
        return np.array([self.reward(tokens) for tokens in batch])

    def reward(self, tokens: Tokens) -> float:
        """1 / (1 + RMSE / SD), or 0 for an expression that is undefined on some row."""
        if tokens not in self._rewards:
            formula = self._language.formula(tokens)
            key = _key(formula)
            if key not in self.losses:
                self.losses[key] = self._fit(formula)
            self._rewards[tokens] = 1 / (1 + math.sqrt(self.losses[key] / self._variance))
        return self._rewards[tokens]

    def front(self) -> list[tuple[int, float, Formula]]:
        """Size, loss on all rows and formula of each finalist that beats the mean and all smaller ones."""
        entries = []
        for finalists in self._fitted.values():
            for _, template in finalists:
                loss = template.fit(self._inputs, self._target).loss
                if math.isfinite(loss):
                    formula = template.formula()
                    entries.append((formula.size, loss, formula))
        front = [(1, self._variance, number(self._target.mean()))]
        for entry in sorted(entries, key=lambda entry: entry[:2]):
            if entry[1] < front[-1][1] * (1 - 1e-9) - _ROUNDING * self._variance:
                front = [kept for kept in front if kept[0] < entry[0]] + [entry]
        return front

    def _fit(self, formula: Formula) -> float:
        template = Template(formula, self._rows)
        loss = template.fit(*self._subsample, _SEARCH_ITERATIONS, _SEARCH_TOLERANCE).loss
        if loss < self._variance:
            finalists = self._fitted[formula.size]
            finalists.append((loss, template))
            finalists.sort(key=lambda finalist: finalist[0])
            del finalists[_FINALISTS_PER_SIZE:]
        if loss <= _ROUNDING * self._variance and not self.solved:
            self.solved = template.fit(self._inputs, self._target).loss <= _ROUNDING * self._variance
        return loss


def _key(formula: Formula) -> str:
    """Equal for formulas that differ only in the order and bracketing of sums and products."""
    if not formula.args:
        return repr(formula.name or formula.value)
    return f"{formula.op}({','.join(sorted(map(_key, formula.args)))})"
