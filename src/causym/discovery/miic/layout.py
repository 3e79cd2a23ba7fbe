"""The arrays that the compiled kernels read and write, and the way the kernels are compiled."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from causym.core.compiled import NO_ALLOCATION, Function
from causym.discovery.miic.columns import Column
from causym.discovery.miic.nml import CountScores

Ints = NDArray[np.int64]
# Unsigned, so that numba does not test every index for wrapping round.
Indices = NDArray[np.uint32]

MAX_CELLS = 50
MAX_START_BINS = 30
MAX_ROUNDS = 50
MARGIN = 1e-5  # differences below this do not count in optimisation and convergence
NEGLIGIBLE = 1e-10  # information below this is zero

LABEL_SLOTS = 64
INTERVAL_SLOTS = 64
_SCRATCH_LABELLINGS = 6

# Variables start as `integer(0)` or `boolean(False)`, or numba would compile callees again for the literal.
integer = cast(Callable[[Any], int], np.int64)
boolean = cast(Callable[[Any], bool], np.bool_)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels may call. It cannot allocate or return arrays."""
    options = {**NO_ALLOCATION, "no_cpython_wrapper": True}
    return cast(Function, njit(**options)(function))


def inlined_kernel(function: Function) -> Function:
    """A kernel merged into its caller. numba optimises every callee again at each level of calls."""
    return cast(Function, njit(inline="always")(function))


class Sample(NamedTuple):
    """Columns without missing values. A *position* counts rows in a column's sorted order."""

    order: Indices  # [column, position] -> row
    rank: Indices  # [column, position] -> number of the distinct value
    run_end: Indices  # [column, distinct value] -> the position just past its last row
    distinct: Ints
    continuous: NDArray[np.bool_]
    tag: Ints  # names each column on these rows in the keys of remembered results
    scores: CountScores
    max_cells: int
    start_bins: int


def build_sample(
    columns: Sequence[Column], tags: Sequence[int], scores: CountScores, max_cells: int, start_bins: int
) -> Sample:
    """Incomplete columns keep their place, but are left blank."""
    order, rank, run_end = np.zeros((3, len(columns), len(columns[0].rank)), np.uint32)
    for index, column in enumerate(columns):
        if column.complete:
            order[index] = column.order
            rank[index] = column.rank[column.order]
            run_end[index, : len(column.values)] = np.cumsum(np.bincount(column.rank))
    distinct = np.array([len(column.values) for column in columns], np.int64)
    continuous = np.array([column.continuous for column in columns])
    return Sample(
        order, rank, run_end, distinct, continuous, np.array(tags, np.int64), scores, max_cells, start_bins
    )


class Workspace(NamedTuple):
    """One thread's scratch arrays and caches. Only `memo` is shared with other threads."""

    memo: Ints
    ends: Indices  # the position just past each bin, for the binning last looked at
    code: Indices  # each row's level in the joint labelling being built
    counts: Indices  # one per level of `code`
    cells: Indices
    label_keys: Ints
    labels: NDArray[np.uint8]  # [slot, row] -> bin
    interval_keys: Ints
    intervals: Ints  # [slot, last cell * MAX_CELLS + first cell]
    occupied: Indices  # [0] the cells in which one level occurs; [1] its cumulative counts
    chain: Ints  # the tables of the dynamic programme
    labellings: Ints  # [which, variable] -> binning
    values: NDArray[np.float64]  # [round] -> (information, shifted information)
    trace: Indices  # [round, X or Y] -> a continuous column's bin ends after that round, then zeros


def build_memo(columns: int) -> Ints:
    slots = 1 << min(max((256 * columns**2).bit_length(), 12), 20)
    return np.zeros((slots, 3), np.int64)


def build_workspace(memo: Ints, rows: int, columns: int) -> Workspace:
    return Workspace(
        memo=memo,
        ends=np.zeros(rows, np.uint32),
        code=np.zeros(rows, np.uint32),
        counts=np.zeros(4 * rows + 1024, np.uint32),
        cells=np.zeros(rows + 1, np.uint32),
        label_keys=np.zeros(LABEL_SLOTS, np.int64),
        labels=np.zeros((LABEL_SLOTS, rows), np.uint8),
        interval_keys=np.zeros(2 * INTERVAL_SLOTS, np.int64),
        intervals=np.zeros((2 * INTERVAL_SLOTS, MAX_CELLS**2), np.int64),
        occupied=np.zeros((2, MAX_CELLS + 2), np.uint32),
        chain=np.zeros((4, MAX_CELLS + 1), np.int64),
        labellings=np.zeros((_SCRATCH_LABELLINGS, columns), np.int64),
        values=np.zeros((MAX_ROUNDS, 2)),
        trace=np.zeros((MAX_ROUNDS, 2, MAX_CELLS), np.uint32),
    )
