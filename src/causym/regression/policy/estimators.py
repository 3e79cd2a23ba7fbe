"""DSR and NGGP as scikit-learn estimators."""

import math
from dataclasses import dataclass
from random import Random
from typing import Any, Self

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count, check_number
from causym.core.threads import one_blas_thread
from causym.data.tables import varying_columns
from causym.formula.functions import Array
from causym.formula.tree import number
from causym.regression.base import FormulaRegressor, checked_inputs, target_values
from causym.regression.policy.evolution import Evolution
from causym.regression.policy.language import Language, Tokens
from causym.regression.policy.network import Policy
from causym.regression.policy.rewards import Judge

_SHARES = ("quantile", "entropy_decay", "crossover", "mutation")
_AMOUNTS = ("learning_rate", "entropy_weight", "queue_weight", "length_centre", "length_scale")
_LEAST_COUNTS = {"seed": 0, "max_constants": 0, "generations": 0, "min_length": 2, "subsample": 2}


@dataclass(eq=False, repr=False)
class DSRRegressor(FormulaRegressor):
    """Deep symbolic regression: an LSTM trained by the risk-seeking policy gradient.

    The settings and attributes are listed in docs/dsr-nggp.md.
    """

    seed: int = 0
    samples: int = 40_000
    operators: tuple[str, ...] = ("+", "-", "*", "/")
    subsample: int = 500
    batch_size: int = 1000
    quantile: float = 0.05
    learning_rate: float = 0.0005
    entropy_weight: float = 0.03
    entropy_decay: float = 0.7
    units: int = 32
    min_length: int = 4
    max_length: int = 64
    max_constants: int = 3
    length_centre: float = 10
    length_scale: float = 5

    def fit(self, X: Any, y: Any) -> Self:
        """Search for `y` as a formula of the columns of `X`. An array's columns are named x0, x1, ..."""
        self._check_settings()
        table = checked_inputs(X)
        target = target_values(y, len(table))
        inputs = varying_columns(table)
        limits = self.min_length, self.max_length, self.max_constants
        language = Language(self.operators, list(inputs), limits, (self.length_centre, self.length_scale))
        self.samples_ = self.distinct_ = 0
        self.batch_rewards_: list[Array] = []
        front = [(1, float(target.var()), number(target.mean() if np.ptp(target) else target[0]))]
        if not inputs.empty and np.ptp(target):
            rng = np.random.default_rng(self.seed)
            judge = Judge(language, inputs, target, rng.permutation(len(target))[: self.subsample])
            with one_blas_thread():
                self._train(Policy(language, self.units, rng), language, judge)
            front = judge.front()
            self.samples_, self.distinct_ = judge.samples, len(judge.losses)
        self._remember(table)
        self.front_ = pd.DataFrame(front, columns=["size", "loss", "formula"])
        self.formula_ = front[-1][2]
        self.details_ = {"samples": self.samples_, "distinct": self.distinct_}
        return self

    def _check_settings(self) -> None:
        for name, value in self.get_params().items():
            if name in _SHARES + _AMOUNTS:
                check_number(name, value, 0, 1 if name in _SHARES else math.inf)
            elif name != "operators":
                check_count(name, value, _LEAST_COUNTS.get(name, 1))
        check_count("max_length", self.max_length, self.min_length + 1)
        if self.length_scale == 0:
            raise InputError("length_scale must be above 0")

    def _train(self, policy: Policy, language: Language, judge: Judge) -> None:
        while judge.samples < self.samples and not judge.solved:
            self._learn(policy, *self._risk_seeking(self._draw(policy, judge), judge))

    def _draw(self, policy: Policy, judge: Judge) -> list[Tokens]:
        batch = policy.sample(min(self.batch_size, self.samples - judge.samples))
        self.batch_rewards_.append(judge.rewards(batch))
        return batch

    def _risk_seeking(self, batch: list[Tokens], judge: Judge) -> tuple[list[Tokens], Array, Array]:
        """The batch's best expressions, with the weights of their likelihoods and of their entropies."""
        rewards = np.array([judge.reward(tokens) for tokens in batch])
        threshold = np.quantile(rewards, 1 - self.quantile, method="higher")
        best = np.flatnonzero(rewards >= threshold)
        bonuses = np.full(len(best), self.entropy_weight / len(best))
        return [batch[index] for index in best], (rewards[best] - threshold) / len(best), bonuses

    def _learn(self, policy: Policy, batch: list[Tokens], gains: Array, bonuses: Array) -> None:
        policy.descend(policy.loss(batch, gains, bonuses, self.entropy_decay)[1], self.learning_rate)


@dataclass(eq=False, repr=False)
class NGGPRegressor(DSRRegressor):
    """DSR whose batches seed genetic programming, and which also learns from the best expressions so far."""

    batch_size: int = 500
    quantile: float = 0.02
    learning_rate: float = 0.0025
    max_length: int = 100
    population: int = 100
    generations: int = 20
    tournament: int = 5
    crossover: float = 0.5
    mutation: float = 0.5
    elites: int = 50
    queue_size: int = 10
    queue_weight: float = 200

    def _train(self, policy: Policy, language: Language, judge: Judge) -> None:
        random = Random(int(self.seed))
        evolution = Evolution(language, judge, random, self.tournament, self.crossover, self.mutation)
        queue: list[Tokens] = []
        while judge.samples < self.samples and not judge.solved:
            batch = self._draw(policy, judge)
            population = sorted(batch, key=judge.reward, reverse=True)[: self.population]
            batch += evolution.run(population, self.generations, self.samples)[: self.elites]
            best, gains, bonuses = self._risk_seeking(batch, judge)
            queue = sorted(dict.fromkeys(queue + best), key=judge.reward, reverse=True)[: self.queue_size]
            gains = np.append(gains, np.full(len(queue), self.queue_weight / len(queue)))
            self._learn(policy, best + queue, gains, np.pad(bonuses, (0, len(queue))))


def warm_up() -> None:
    """Compile the numerical loops, or load them from their cache, so that no later fit pays for it."""
    x = np.linspace(1, 2, 20)
    NGGPRegressor(samples=60, batch_size=20).fit(x[:, None], np.sin(x))
