"""Estimates of information on one table: remembered, on the right rows, and spread over threads."""

import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from causym.discovery.miic.columns import Column
from causym.discovery.miic.compiled import run_estimate
from causym.discovery.miic.layout import (
    MAX_CELLS,
    MAX_START_BINS,
    Sample,
    Workspace,
    build_memo,
    build_sample,
    build_workspace,
)
from causym.discovery.miic.nml import count_scores

Item = TypeVar("Item")
Result = TypeVar("Result")
Variables = tuple[int, ...]


class Estimate(NamedTuple):
    """Information in nats times rows, and the same less its complexity. Decisions use `shifted`."""

    information: float
    shifted: float


def start_bins(rows: int) -> int:
    return min(MAX_START_BINS, int(rows ** (1 / 3) + 0.5))


class Estimator:
    """Variables are numbered by their place in `columns`."""

    def __init__(self, columns: Sequence[Column], *, max_cells: int = MAX_CELLS, threads: int = 1) -> None:
        self.columns = columns
        self.threads = threads
        self._rows = len(columns[0].rank)
        self._max_cells = min(max_cells, self._rows)
        self._incomplete = frozenset(index for index, column in enumerate(columns) if not column.complete)
        self._count_scores = lru_cache(maxsize=4)(partial(count_scores, self._rows))
        self._tags: dict[tuple[Variables, int], int] = {}
        self._fresh_tags = itertools.count(1)
        self._memo = build_memo(len(columns))
        self._local = threading.local()
        self._known: dict[Variables, dict[Variables, Estimate]] = {}
        self._whole = Rows(self, (), tuple(range(len(columns))))

    def rows(self, variables: Variables) -> "Rows":
        """The rows that are complete for `variables`, on which to estimate among them."""
        if self._incomplete.isdisjoint(variables):
            return self._whole
        return Rows(self, tuple(sorted(self._incomplete.intersection(variables))), variables)

    def estimate(self, x: int, y: int, given: Variables = ()) -> Estimate:
        return self.rows((x, y, *given)).estimate(x, y, given)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        if self.threads == 1:
            return list(map(function, items))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(function, items))

    @property
    def workspace(self) -> Workspace:
        """The calling thread's own."""
        if not hasattr(self._local, "workspace"):
            self._local.workspace = build_workspace(self._memo, self._rows, len(self.columns))
        return self._local.workspace

    def known(self, incomplete: Variables) -> dict[Variables, Estimate]:
        return self._known.setdefault(incomplete, {})

    def sample(self, incomplete: Variables, variables: Variables) -> Sample:
        """The columns `variables`, on the rows in which none of `incomplete` is missing."""
        columns = [self.columns[variable] for variable in variables]
        if incomplete:
            keep = np.logical_and.reduce([self.columns[variable].rank >= 0 for variable in incomplete])
            columns = [column.restrict(keep) for column in columns]
        tags = [self._tags.setdefault((incomplete, index), next(self._fresh_tags)) for index in variables]
        levels = {len(column.values) for column in columns if column.values.size and not column.continuous}
        scores = self._count_scores(frozenset(levels.union(range(1, MAX_CELLS + 1))))
        return build_sample(columns, tags, scores, self._max_cells, start_bins(self._rows))


class Rows:
    """Estimates among `variables`, on the rows in which none of `incomplete` is missing."""

    def __init__(self, estimator: Estimator, incomplete: Variables, variables: Variables) -> None:
        self._estimator = estimator
        self._incomplete = incomplete
        self._variables = variables
        self._known = estimator.known(incomplete)

    @cached_property
    def sample(self) -> Sample:
        return self._estimator.sample(self._incomplete, self._variables)

    def is_continuous(self, variable: int) -> bool:
        return bool(self.sample.continuous[self._variables.index(variable)])

    def estimate(self, x: int, y: int, given: Variables = ()) -> Estimate:
        """The shifted value is negative only for two discrete variables with nothing given."""
        key = (x, y, *sorted(given)) if x < y else (y, x, *sorted(given))
        if (known := self._known.get(key)) is None:
            columns = np.array([self._variables.index(variable) for variable in key], np.int64)
            information, shifted, _ = run_estimate(self.sample, self._estimator.workspace, columns)
            known = self._known[key] = Estimate(information, shifted)
        return known
