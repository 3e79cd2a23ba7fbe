"""Estimates of information on one table: on the right rows, and each computed once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causym.discovery.miic.columns import Column
from causym.discovery.miic.compiled import run_estimate
from causym.discovery.miic.layout import MAX_CELLS, Indices, Sample
from causym.discovery.miic.sampler import Sampler, Variables


class Estimate(NamedTuple):
    """Information in nats times rows, and the same less its complexity. Decisions use `shifted`."""

    information: float
    shifted: float


class Rows:
    """Estimates among `variables`, on the rows in which none of `incomplete` is missing."""

    def __init__(
        self, sampler: Sampler, incomplete: Variables, variables: Variables, known: dict[Variables, Estimate]
    ) -> None:
        self._sampler = sampler
        self._incomplete = incomplete
        self._variables = variables
        self._known = known
        self._sample: Sample | None = None

    @property
    def sample(self) -> Sample:
        if self._sample is None:
            self._sample = self._sampler.sample(self._incomplete, self._variables)
        return self._sample

    def is_continuous(self, variable: int) -> bool:
        return bool(self.sample.continuous[self._variables.index(variable)])

    def estimate(self, x: int, y: int, given: Variables = ()) -> Estimate:
        """The shifted value is negative only for two discrete variables with nothing given."""
        key: Variables = (x, y) if x < y else (y, x)
        if given:
            key += tuple(sorted(given))
        if (known := self._known.get(key)) is None:
            information, shifted, _ = self._run(key)
            known = self._known[key] = Estimate(information, shifted)
        return known

    def bin_ends(self, x: int, y: int, given: Variables = ()) -> list[list[Indices]]:
        """After each round, for x and for y: how many rows lie up to the end of each bin, if it is binned."""
        rounds = self._run((x, y, *given))[2]
        return [[ends[ends > 0] for ends in sides] for sides in self._sampler.workspace.trace[:rounds]]

    def _run(self, variables: Variables) -> tuple[float, float, int]:
        columns = np.array([self._variables.index(variable) for variable in variables], np.int64)
        return run_estimate(self.sample, self._sampler.workspace, columns)


class Estimator:
    """Variables are numbered by their place in `columns`. Several threads may use one estimator."""

    def __init__(self, columns: Sequence[Column], max_cells: int = MAX_CELLS) -> None:
        self.columns = columns
        self._sampler = Sampler(columns, max_cells)
        self._incomplete = frozenset(index for index, column in enumerate(columns) if not column.complete)
        self._whole = Rows(self._sampler, (), tuple(range(len(columns))), {})
        self._known: dict[Variables, dict[Variables, Estimate]] = {}

    def rows(self, variables: Variables) -> Rows:
        """The rows that are complete for `variables`, on which to estimate among them."""
        if self._incomplete.isdisjoint(variables):
            return self._whole
        incomplete = tuple(sorted(self._incomplete.intersection(variables)))
        return Rows(self._sampler, incomplete, variables, self._known.setdefault(incomplete, {}))

    def estimate(self, x: int, y: int, given: Variables = ()) -> Estimate:
        return self.rows((x, y, *given)).estimate(x, y, given)
