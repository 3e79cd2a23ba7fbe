"""The information between two columns, given others, and its value shifted by the NML complexity.

`columns` lists X, Y and then the conditioning set U. Values are nats times the number of rows.
"""

import numpy as np

from causym.discovery.miic.binning import log_choices, optimal_binning
from causym.discovery.miic.labelling import ONE_BIN, copy, equal_frequency, find_bins, tally
from causym.discovery.miic.layout import (
    MARGIN,
    MAX_ROUNDS,
    MAX_START_BINS,
    NEGLIGIBLE,
    Ints,
    Sample,
    Workspace,
    boolean,
    inlined_kernel,
    integer,
    kernel,
)

_START_SEARCH_LIMIT = 20
_SWEEPS = 3
# Rows of `Workspace.labellings`. The last two are each followed by Y's row.
_CURRENT, _SWEPT, _WITHOUT_OTHER, _WITH_OTHER = 0, 1, 2, 4


@inlined_kernel
def estimate(sample: Sample, work: Workspace, columns: Ints) -> tuple[float, float, int]:
    """The information, the shifted information, and the number of rounds left in `work.trace`."""
    if sample.order.shape[1] < 3 or min(sample.distinct[columns[0]], sample.distinct[columns[1]]) < 2:
        return 0.0, 0.0, 0
    current = work.labellings[_CURRENT, : len(columns)]
    binned = 0
    for column in columns:
        binned += sample.continuous[column]
    _start(sample, work, columns, current, binned)

    if len(columns) > 2:
        information, shifted, rounds = _conditional_rounds(sample, work, columns, current, binned)
    else:
        information, shifted, rounds = _pair_rounds(sample, work, columns, current, binned)
    complexity = information - shifted
    information = information if abs(information) >= NEGLIGIBLE else 0.0
    shifted = information - (complexity if abs(complexity) >= NEGLIGIBLE else 0.0)
    if shifted < 0 and (binned or len(columns) > 2):
        return 0.0, 0.0, rounds
    return information, shifted, rounds


@kernel
def _explained(
    sample: Sample, work: Workspace, columns: Ints, labelling: Ints, target: int
) -> tuple[float, float]:
    """The information between `target` and the rest of the labelling, and its one-sided complexity."""
    binning, plain = labelling[target], sample.scores.table[0]
    outcomes = find_bins(sample, work, columns[target], binning)
    if outcomes == 1:
        return 0.0, 0.0
    ticks, start = plain[sample.order.shape[1]], 0
    for end in work.ends[:outcomes]:
        ticks -= plain[end - start]
        start = end
    ticks += tally(sample, work, columns, labelling, integer(1))[0]
    labelling[target] = ONE_BIN
    entropy, regret = tally(sample, work, columns, labelling, outcomes)
    labelling[target] = binning
    information = (ticks - entropy) * sample.scores.tick
    return information if information >= NEGLIGIBLE else 0.0, regret * sample.scores.tick


@kernel
def _symmetric(sample: Sample, work: Workspace, columns: Ints, labelling: Ints) -> tuple[float, float]:
    """The mean over X and Y of what the rest explains of each, and of the complexity of that."""
    total = complexity = 0.0
    for side in range(2):
        information, regret = _explained(sample, work, columns, labelling, side)
        if len(columns) == 2:
            scores, rows = sample.scores, sample.order.shape[1]
            outcomes = find_bins(sample, work, columns[side], labelling[side])
            regret -= (scores.table[scores.row[outcomes], rows] - scores.table[0, rows]) * scores.tick
        total += information
        complexity += regret
    return total / 2, complexity / 2


@kernel
def _binning_cost(sample: Sample, work: Workspace, column: int, binning: int) -> float:
    if not sample.continuous[column]:
        return 0.0
    places = min(sample.max_cells, sample.distinct[column])
    return log_choices(places, find_bins(sample, work, column, binning))


@inlined_kernel
def _start(sample: Sample, work: Workspace, columns: Ints, current: Ints, binned: int) -> None:
    """Set `current` to the best labelling with the same number of equal-frequency bins in each column."""
    limit = min(sample.start_bins, _START_SEARCH_LIMIT) if binned else 0
    for column in columns:
        if sample.continuous[column]:
            limit = min(limit, sample.distinct[column])
    best, best_bins = -np.inf, sample.start_bins
    for bins in range(2, limit):
        for index in range(len(columns)):
            current[index] = equal_frequency(sample, columns[index], bins)
        information, complexity = _symmetric(sample, work, columns, current)
        if information - complexity > best:
            best, best_bins = information - complexity, bins
    for index in range(len(columns)):
        current[index] = equal_frequency(sample, columns[index], best_bins)


@kernel
def _record_bins(sample: Sample, work: Workspace, columns: Ints, current: Ints, latest: int) -> None:
    for side in range(2):
        work.trace[latest, side, :] = 0
        if sample.continuous[columns[side]]:
            for label in range(find_bins(sample, work, columns[side], current[side])):
                work.trace[latest, side, label] = work.ends[label]


@kernel
def _repeat(work: Workspace, latest: int) -> tuple[bool, float, float]:
    """Whether round `latest` repeats an earlier value, and if so the mean of the cycle since then."""
    information = shifted = 0.0
    for earlier in range(latest - 1, -1, -1):
        information += work.values[earlier, 0]
        shifted += work.values[earlier, 1]
        if abs(work.values[earlier, 1] - work.values[latest, 1]) < MARGIN:
            return True, information / (latest - earlier), shifted / (latest - earlier)
    return False, work.values[latest, 0], work.values[latest, 1]


@inlined_kernel
def _pair_rounds(
    sample: Sample, work: Workspace, columns: Ints, current: Ints, binned: int
) -> tuple[float, float, int]:
    """Bin X against Y and Y against X until the value repeats."""
    information, shifted, rounds, repeated = 0.0, 0.0, integer(0), False
    while not repeated and rounds < (MAX_ROUNDS if binned == 2 else 1):
        updated = work.labellings[_SWEPT]
        for side in range(2):
            updated[side] = optimal_binning(sample, work, columns, current, side, 1 - side)
        copy(updated, current)
        _record_bins(sample, work, columns, current, rounds)
        information, complexity = _symmetric(sample, work, columns, current)
        for side in range(2):
            complexity += _binning_cost(sample, work, columns[side], current[side])
        work.values[rounds, 0], work.values[rounds, 1] = information, information - complexity
        repeated, information, shifted = _repeat(work, rounds)
        rounds += 1
    return information, shifted, rounds


@inlined_kernel
def _fit_conditions(sample: Sample, work: Workspace, columns: Ints, labelling: Ints, partner: int) -> None:
    """Bin U afresh, in place, to explain `partner` given the labelling's other end of the pair."""
    size = len(columns)
    bins = min(MAX_START_BINS, max(2, int(sample.order.shape[1] ** (1 / size) + 0.5)))
    for index in range(2, size):
        labelling[index] = equal_frequency(sample, columns[index], bins)
    swept = work.labellings[_SWEPT, :size]
    for _ in range(1 if size == 3 else _SWEEPS):
        for index in range(2, size):
            swept[index] = optimal_binning(sample, work, columns, labelling, index, partner)
        copy(swept[2:], labelling[2:])


@kernel
def _chain_rule(
    sample: Sample, work: Workspace, columns: Ints, current: Ints, side: int, held: bool
) -> tuple[float, float, int]:
    """For side X: I(X; YU) - I(X; U), its shifted value, and the next binning of Y."""
    other = 1 - side
    without_other = work.labellings[_WITHOUT_OTHER + side, : len(columns)]
    with_other = work.labellings[_WITH_OTHER + side, : len(columns)]
    without_other[side], without_other[other] = current[side], ONE_BIN
    copy(without_other, with_other)
    with_other[other] = current[other]
    if not held:
        for labelling in (without_other, with_other):
            _fit_conditions(sample, work, columns, labelling, side)

    whole, whole_complexity = _explained(sample, work, columns, with_other, side)
    part, part_complexity = _explained(sample, work, columns, without_other, side)
    cost = _binning_cost(sample, work, columns[other], current[other])
    shifted = (whole - part) - (whole_complexity - part_complexity) - cost
    return whole - part, shifted, optimal_binning(sample, work, columns, with_other, other, side)


@inlined_kernel
def _conditional_rounds(
    sample: Sample, work: Workspace, columns: Ints, current: Ints, binned: int
) -> tuple[float, float, int]:
    """Alternate between binning U and binning X and Y, until the value repeats."""
    information, shifted, rounds, limit = 0.0, 0.0, integer(0), MAX_ROUNDS
    hold_x = hold_y = repeated = boolean(False)
    while not repeated and rounds < limit:
        plain_x, shifted_x, next_y = _chain_rule(sample, work, columns, current, integer(0), hold_x)
        plain_y, shifted_y, next_x = _chain_rule(sample, work, columns, current, integer(1), hold_y)
        if not binned:
            return (plain_x + plain_y) / 2, (shifted_x + shifted_y) / 2, rounds
        current[0], current[1] = next_x, next_y
        _record_bins(sample, work, columns, current, rounds)

        # A side whose information is not positive keeps its binning of U for the next round.
        failed_x, failed_y = plain_x < NEGLIGIBLE, plain_y < NEGLIGIBLE
        hold_x, hold_y = failed_x or (hold_x and failed_y), failed_y or (hold_y and failed_x)
        void = hold_x or hold_y
        if void and ONE_BIN in (next_x, next_y):
            void, limit = False, min(limit, rounds + 2)
        # The R package keeps the zeros of void rounds in the history, where later rounds can match them.
        work.values[rounds, 0] = 0.0 if void else (plain_x + plain_y) / 2
        work.values[rounds, 1] = 0.0 if void else (shifted_x + shifted_y) / 2
        if not void:
            repeated, information, shifted = _repeat(work, rounds)
        rounds += 1
    return information, shifted, rounds
