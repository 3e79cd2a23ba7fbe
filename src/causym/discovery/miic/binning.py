"""The binning of a continuous column that best explains a partner, by dynamic programming."""

import math

import numpy as np

from causym.discovery.miic.labelling import (
    ONE_BIN,
    count_levels,
    find_bins,
    grid,
    join,
    labelling_key,
    refine,
)
from causym.discovery.miic.layout import (
    INTERVAL_SLOTS,
    MARGIN,
    MAX_CELLS,
    Indices,
    Ints,
    Sample,
    Workspace,
    inlined_kernel,
    integer,
    kernel,
)
from causym.discovery.miic.memo import mix, recall, remember


@kernel
def log_choices(places: int, bins: int) -> float:
    """The log of the number of ways to cut `places` ordered places into `bins` bins."""
    if not 1 < bins < places:
        return 0.0
    return math.lgamma(places) - math.lgamma(bins) - math.lgamma(places - bins + 1)


@kernel
def optimal_binning(
    sample: Sample, work: Workspace, columns: Ints, labelling: Ints, variable: int, partner: int
) -> int:
    """The next binning of `variable`, against `partner` and given the rest of the labelling."""
    column, binning, partner_binning = columns[variable], labelling[variable], labelling[partner]
    if not sample.continuous[column]:
        return binning
    bins = find_bins(sample, work, column, binning)
    outcomes = find_bins(sample, work, columns[partner], partner_binning)
    if bins == 1 or outcomes == 1:
        return ONE_BIN

    labelling[variable] = ONE_BIN
    joint_key = mix(labelling_key(sample, columns, labelling), ~sample.tag[column])
    labelling[partner] = ONE_BIN
    context_key = mix(mix(labelling_key(sample, columns, labelling), ~sample.tag[column]), outcomes)
    key = mix(mix(joint_key, context_key), bins)
    known, best, _ = recall(work.memo, key)
    if not known:
        context = INTERVAL_SLOTS + (context_key & (INTERVAL_SLOTS - 1))
        if work.interval_keys[context] != context_key:
            work.interval_keys[context] = context_key
            penalised = sample.scores.table[sample.scores.row[outcomes]]
            _score_intervals(sample, work, columns, labelling, column, penalised, work.intervals[context])
        joint = joint_key & (INTERVAL_SLOTS - 1)
        if work.interval_keys[joint] != joint_key:
            work.interval_keys[joint] = joint_key
            labelling[partner] = partner_binning
            plain = sample.scores.table[0]
            _score_intervals(sample, work, columns, labelling, column, plain, work.intervals[joint])
        cells = grid(sample, column)[0]
        cut_cost = int(log_choices(cells, bins) / (bins - 1) / sample.scores.tick)
        margin = int(MARGIN / sample.scores.tick)
        best = _best_cuts(work.chain, work.intervals[joint], work.intervals[context], cells, cut_cost, margin)
        remember(work.memo, key, best, best)
    labelling[variable], labelling[partner] = binning, partner_binning
    return best


@kernel
def _score_intervals(
    sample: Sample, work: Workspace, columns: Ints, labelling: Ints, column: int, score: Ints, steps: Ints
) -> None:
    """For each interval of a column's cells, the sum of `score[count]` over the labelling's levels.

    The result is left in `steps` as second differences: an interval's sum is the total of the entries of
    all intervals within it. A level then touches only the pairs of cells in which it occurs.
    """
    cells = grid(sample, column)[0]
    levels = join(sample, work, columns, labelling)
    steps[:] = 0
    if levels * cells <= len(work.counts):
        _add_tabled_levels(sample, work, column, cells, levels, score, steps)
    else:
        _add_sorted_levels(sample, work, column, cells, levels, score, steps)


@inlined_kernel
def _every_cut(cells: int) -> int:
    return (1 << (cells - 1)) - 1


@inlined_kernel
def _add_tabled_levels(
    sample: Sample, work: Workspace, column: int, cells: int, levels: int, score: Ints, steps: Ints
) -> None:
    """Add the levels of `work.code` from a table of counts by level and cell."""
    occupied, cumulative = work.occupied[0], work.occupied[1]
    count_levels(sample, work, refine(sample, work, column, _every_cut(cells), levels))
    for level in range(levels):
        found = total = integer(0)
        in_cell = work.counts[level * cells : (level + 1) * cells]
        for cell in range(cells):
            total += in_cell[cell]
            occupied[found], cumulative[found + 1] = cell, total
            found += in_cell[cell] > 0
        _add_level(occupied, cumulative, found, score, steps)


@inlined_kernel
def _add_sorted_levels(
    sample: Sample, work: Workspace, column: int, cells: int, levels: int, score: Ints, steps: Ints
) -> None:
    """Add the levels of `work.code`, too many for a table, by a counting sort of the rows' cells."""
    counts, occupied, cumulative = work.counts, work.occupied[0], work.occupied[1]
    count_levels(sample, work, levels)
    start = 0
    for level in range(levels):
        start, counts[level] = start + counts[level], start
    find_bins(sample, work, column, _every_cut(cells))
    start = 0
    for cell in range(cells):
        for row in sample.order[column, start : work.ends[cell]]:
            work.cells[counts[work.code[row]]] = cell
            counts[work.code[row]] += np.uint32(1)
        start = work.ends[cell]
    start = 0
    for level in range(levels):
        size = counts[level] - start
        if size > 1:
            found = integer(0)
            sorted_cells = work.cells[start:]
            for index in range(size):
                occupied[found], cumulative[found + 1] = sorted_cells[index], index + 1
                found += (sorted_cells[index] != sorted_cells[index + 1]) | (index + 1 == size)
            _add_level(occupied, cumulative, found, score, steps)
        start += size


@kernel
def _add_level(occupied: Indices, cumulative: Indices, found: int, score: Ints, steps: Ints) -> None:
    if found < 2:  # a level within one cell adds the same to every binning
        return
    for last in range(found):
        row = steps[occupied[last] * MAX_CELLS :]
        before, after = cumulative[last], cumulative[last + 1]
        gain = score[after] - score[before]
        for first in range(last):
            skipped = cumulative[first + 1]
            next_gain = score[np.uint32(after - skipped)] - score[np.uint32(before - skipped)]
            row[occupied[first]] += gain - next_gain
            gain = next_gain
        row[occupied[last]] += gain


@kernel
def _best_cuts(chain: Ints, joint: Ints, context: Ints, cells: int, cut_cost: int, margin: int) -> int:
    """The binning with the highest total of `joint` less `context` over its bins, less the cuts' cost."""
    # `gain[j]` scores the cells from j to the present one. The others are indexed by a number of cells.
    gain, optimum, last_cut, terminal = chain[0], chain[1], chain[2], chain[3]
    gain[:] = 0
    for size in range(1, cells + 1):
        offset, step = (size - 1) * MAX_CELLS, 0
        for first in range(size - 1, -1, -1):
            step += joint[np.uint32(offset + first)] - context[np.uint32(offset + first)]
            gain[np.uint32(first)] += step
        best, cut, previous_cut = gain[0], 0, 0
        for first in range(1, size):
            candidate = optimum[first] + gain[first] - cut_cost
            if candidate > best + margin:
                best, cut, previous_cut = candidate, first, cut
        optimum[size], last_cut[size] = best, cut
        # The R package stops following the chain of cuts here, although earlier cuts may exist.
        terminal[size] = (previous_cut if cut + 1 == size else last_cut[cut + 1]) == 0

    binning, size = 0, cells
    while last_cut[size]:
        binning |= 1 << (last_cut[size] - 1)
        if terminal[size]:
            break
        size = last_cut[size]
    return binning
