"""Binnings of one column, and joint labellings of several.

A *binning* is one integer. If it is positive or zero, bit j says that there is a cut after cell j of the
column's grid. -b stands for b bins of equal frequency, and `LEVELS` for a bin per distinct value.
A *labelling* is an array with a binning for each of an estimate's `columns`; `ONE_BIN` leaves a column out.
"""

import numpy as np

from causym.discovery.miic.layout import LABEL_SLOTS, Ints, Sample, Workspace, integer, kernel
from causym.discovery.miic.memo import mix, recall, remember

ONE_BIN = 0
LEVELS = -1
_MAX_LABELS = 256
_FEW_LEVELS = 32


@kernel
def equal_frequency(sample: Sample, column: int, bins: int) -> int:
    """The binning into `bins` bins of equal frequency. A discrete column keeps its levels."""
    if not sample.continuous[column]:
        return LEVELS
    return -bins if bins > 1 else ONE_BIN


@kernel
def grid(sample: Sample, column: int) -> tuple[int, int]:
    """The number of cells between which cuts may fall, and the number of distinct values in a cell."""
    distinct = sample.distinct[column]
    width = (distinct - 1) // sample.max_cells + 1
    return (distinct - 1) // width + 1, width


@kernel
def find_bins(sample: Sample, work: Workspace, column: int, binning: int) -> int:
    """The number of bins. Their end positions are left in `work.ends`."""
    rows, distinct = sample.order.shape[1], sample.distinct[column]
    run_end, ends = sample.run_end[column], work.ends
    bins = 0
    if binning == LEVELS:
        for level in range(distinct):
            ends[level] = run_end[level]
        return distinct
    if binning < 0:
        wanted = min(-binning, distinct)
        size, start = rows // wanted, 0
        while bins < wanted - 1:
            # A boundary swallowed by a run of ties still gives a bin, holding just the next value.
            start = run_end[sample.rank[column, max(start, (bins + 1) * size - 1)]]
            if start == rows:
                break
            ends[bins] = start
            bins += 1
    else:
        width, last = grid(sample, column)[1], -1
        while binning:
            last += width
            ends[bins] = run_end[last]
            bins += binning & 1
            binning >>= 1
    ends[bins] = rows
    return bins + 1


@kernel
def binning_key(sample: Sample, column: int, binning: int) -> int:
    return mix(mix(sample.tag[column], sample.tag[column]), binning)


@kernel
def labelling_key(sample: Sample, columns: Ints, labelling: Ints) -> int:
    """A key that is the same for any order of the columns, and with or without the one-bin columns."""
    key = sample.order.shape[1]
    for index in range(len(columns)):
        if labelling[index] != ONE_BIN:
            key ^= binning_key(sample, columns[index], labelling[index])
    return key


@kernel
def refine(sample: Sample, work: Workspace, column: int, binning: int, levels: int) -> int:
    """Split the `levels` levels of `work.code` by a column's bins, and return the new number of levels.

    If it fits in `work.counts`, the new level is `old * bins + bin`, and some levels may be empty.
    """
    bins = find_bins(sample, work, column, binning)
    order, ends, code = sample.order[column], work.ends, work.code
    if bins <= _MAX_LABELS and levels * bins <= len(work.counts):
        key = binning_key(sample, column, binning)
        slot = key & (LABEL_SLOTS - 1)
        labels = work.labels[slot]
        if work.label_keys[slot] != key:
            work.label_keys[slot] = key
            for label in range(bins):
                for row in order[ends[label - 1] if label else np.uint32(0) : ends[label]]:
                    labels[row] = label
        for row in range(len(order)):
            code[row] = code[row] * np.uint32(bins) + labels[row]
        return levels * bins

    # Too many combinations: number those that occur. Sorted order visits one bin at a time.
    renamed = work.counts
    renamed[:levels] = 0
    used = 0
    for label in range(bins):
        used_before = used
        for row in order[ends[label - 1] if label else np.uint32(0) : ends[label]]:
            name = integer(renamed[code[row]])
            fresh = name <= used_before
            used += fresh
            name += fresh * (used - name)
            renamed[code[row]] = name
            code[row] = name - 1
    return used


@kernel
def join(sample: Sample, work: Workspace, columns: Ints, labelling: Ints) -> int:
    """Put each row's level under the labelling in `work.code`, and return the number of levels."""
    work.code[: sample.order.shape[1]] = 0
    levels = integer(1)
    for index in range(len(columns)):
        if labelling[index] != ONE_BIN:
            levels = refine(sample, work, columns[index], labelling[index], levels)
    return levels


@kernel
def count_levels(sample: Sample, work: Workspace, levels: int) -> None:
    counts, code = work.counts, work.code
    if levels > _FEW_LEVELS:
        counts[:levels] = 0
        for row in range(sample.order.shape[1]):
            counts[code[row]] += np.uint32(1)
        return
    # Consecutive increments of one counter wait for each other, so give each level four counters.
    counts[: 4 * levels] = 0
    for row in range(sample.order.shape[1]):
        counts[np.uint32(4 * code[row] + (row & 3))] += np.uint32(1)
    for level in range(levels):
        first = 4 * level
        counts[level] = counts[first] + counts[first + 1] + counts[first + 2] + counts[first + 3]


@kernel
def tally(sample: Sample, work: Workspace, columns: Ints, labelling: Ints, outcomes: int) -> tuple[int, int]:
    """The sums of m ln m and of L(m, outcomes) over the labelling's level counts m, in ticks."""
    key = mix(labelling_key(sample, columns, labelling), outcomes)
    known, entropy, regret = recall(work.memo, key)
    if known:
        return entropy, regret
    levels = join(sample, work, columns, labelling)
    count_levels(sample, work, levels)
    plain, penalised = sample.scores.table[0], sample.scores.table[sample.scores.row[outcomes]]
    entropy = regret = 0
    for level in range(levels):
        entropy += plain[work.counts[level]]
        regret += penalised[work.counts[level]]
    remember(work.memo, key, entropy, regret - entropy)
    return entropy, regret - entropy


@kernel
def copy(source: Ints, target: Ints) -> None:
    for index in range(len(target)):
        target[index] = source[index]
