"""The kernels' view of a table: samples of the rows that are complete for some columns, and workspaces."""

import itertools
import threading
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from causym.discovery.miic.columns import Column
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

Variables = tuple[int, ...]


def start_bins(rows: int) -> int:
    return min(MAX_START_BINS, int(rows ** (1 / 3) + 0.5))


class Sampler:
    def __init__(self, columns: Sequence[Column], max_cells: int) -> None:
        self._columns = columns
        self._rows = len(columns[0].rank)
        self._max_cells = min(max_cells, self._rows)
        self._count_scores = lru_cache(maxsize=4)(partial(count_scores, self._rows))
        self._tags: dict[tuple[Variables, int], int] = {}
        self._fresh_tags = itertools.count(1)
        self._memo = build_memo(len(columns))
        self._local = threading.local()

    @property
    def workspace(self) -> Workspace:
        """The calling thread's own."""
        if not hasattr(self._local, "workspace"):
            self._local.workspace = build_workspace(self._memo, self._rows, len(self._columns))
        return self._local.workspace

    def sample(self, incomplete: Variables, variables: Variables) -> Sample:
        """The columns `variables`, on the rows in which none of `incomplete` is missing."""
        columns = [self._columns[variable] for variable in variables]
        if incomplete:
            keep = np.logical_and.reduce([self._columns[variable].rank >= 0 for variable in incomplete])
            columns = [column.restrict(keep) for column in columns]
        tags = [self._tags.setdefault((incomplete, index), next(self._fresh_tags)) for index in variables]
        levels = {len(column.values) for column in columns if len(column.values) and not column.continuous}
        scores = self._count_scores(frozenset(levels.union(range(1, MAX_CELLS + 1))))
        return build_sample(columns, tags, scores, self._max_cells, start_bins(self._rows))
