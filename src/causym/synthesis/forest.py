"""A random forest with the defaults of R's randomForest, tuned over caret's grid."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

import numpy as np

from causym.synthesis.columns import Floats, Indices, spread, standardised
from causym.synthesis.forest_kernel import grow_trees

Tuning = Literal["out_of_bag", "bootstrap"]

_RESAMPLES = 25
# Trees are grown in a fixed number of batches, so that the result does not depend on the threads.
_BATCHES = 8


@dataclass(frozen=True)
class Forest:
    trees: int
    tuning: Tuning
    threads: int
    rng: np.random.Generator

    def predict(self, predictors: Floats, target: Floats | Indices, queries: Floats) -> np.ndarray:
        """Fit, and give each query the trees' mean of a float target, or their vote among integer classes."""
        if target.dtype.kind != "f":
            return self._tuned(predictors, target, queries)
        values = target.astype(float)
        return values.mean() + spread(values) * self._tuned(predictors, standardised(values), queries)

    def _tuned(self, predictors: Floats, target: Floats | Indices, queries: Floats) -> np.ndarray:
        size, width = predictors.shape
        grid = sorted(set(np.linspace(min(2, width), width, 3).astype(int).tolist()))
        if len(grid) > 1 and self.tuning == "out_of_bag":
            runs = [self._run(predictors, target, queries, tried, out_of_bag=True) for tried in grid]
            losses = [_loss(target[voted[:size]], guess[:size][voted[:size]]) for guess, voted in runs]
            return runs[np.argmin(losses)][0][size:]
        tried = grid[0] if len(grid) == 1 else self._best_by_bootstrap(predictors, target, grid)
        return self._run(predictors, target, queries, tried)[0][size:]

    def _best_by_bootstrap(self, predictors: Floats, target: Floats | Indices, grid: list[int]) -> int:
        size = len(target)
        losses = np.zeros(len(grid))
        for drawn in self.rng.integers(size, size=(_RESAMPLES, size)):
            left_out = np.setdiff1d(np.arange(size), drawn)
            for place, tried in enumerate(grid):
                guess = self._run(predictors[drawn], target[drawn], predictors[left_out], tried)[0][size:]
                losses[place] += _loss(target[left_out], guess)
        return grid[np.argmin(losses)]

    def _run(
        self,
        predictors: Floats,
        target: Floats | Indices,
        queries: Floats,
        tried: int,
        out_of_bag: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predictions for the training rows and then the queries, and whether any tree made each."""
        classes = 0 if target.dtype.kind == "f" else int(target.max()) + 1
        lines = np.ascontiguousarray(np.vstack([predictors, queries]).T, float)
        orders = np.ascontiguousarray(np.argsort(predictors.T, kind="stable"), np.uint32)

        def grow(trees: int, rng: np.random.Generator) -> Floats:
            return grow_trees(lines, orders, target.astype(float), classes, tried, trees, out_of_bag, rng)

        batches = [len(range(first, self.trees, _BATCHES)) for first in range(_BATCHES)]
        with ThreadPoolExecutor(self.threads) as pool:
            totals = sum(pool.map(grow, batches, self.rng.spawn(_BATCHES)), np.zeros(1))
        if classes:
            # Less than one vote of noise breaks ties at random.
            return np.argmax(totals + self.rng.random(totals.shape), axis=1), totals.sum(axis=1) > 0
        return totals[:, 0] / np.maximum(totals[:, 1], 1), totals[:, 1] > 0


def _loss(truth: np.ndarray, guess: np.ndarray) -> float:
    """The root mean squared error, or for classes minus Cohen's kappa; 0 where these are undefined."""
    if not len(truth):
        return 0.0
    if truth.dtype.kind == "f":
        return float(np.sqrt(np.mean((truth - guess) ** 2)))
    chance = np.mean(np.bincount(guess, minlength=int(truth.max()) + 1)[truth]) / len(truth)
    return float((chance - np.mean(truth == guess)) / (1 - chance)) if chance < 1 else 0.0
