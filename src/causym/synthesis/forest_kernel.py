"""Growing the trees of a random forest, and predicting with each while it grows, so that none is stored.

The rows are sorted once for each predictor, and each split keeps those orders.
"""

import numpy as np
from numpy.typing import NDArray

from causym.core.compiled import cached
from causym.synthesis.columns import Floats

Rows = NDArray[np.uint32]

_LARGEST_REGRESSION_LEAF = 5
_ONE = np.uint64(1)
_kernel = cached(nogil=True, error_model="numpy")


@_kernel
def grow_trees(
    predictors: Floats,
    orders: Rows,
    target: Floats,
    classes: int,
    tried: int,
    trees: int,
    out_of_bag: bool,
    rng: np.random.Generator,
) -> Floats:
    """Each row's votes per class; or, if `classes` is 0, the sum and the number of its predictions.

    `predictors` has a line per predictor: first the training rows, which `orders` sorts, then the rows to
    predict. With `out_of_bag`, each tree also predicts the training rows that it was not grown on.
    """
    width, size = orders.shape
    totals = np.zeros((predictors.shape[1], classes or 2))
    bag = np.empty((width, size + 1), np.uint32)
    queries = np.empty(predictors.shape[1] + 1, np.uint32)
    for _ in range(trees):
        weights = np.zeros(size, np.uint32)
        for _ in range(size):
            weights[int(rng.random() * size)] += 1
        drawn = asked = 0
        for predictor in range(width):
            drawn = 0
            for row in orders[predictor]:
                bag[predictor, drawn] = row
                drawn += weights[row] > 0
        for row in range(0 if out_of_bag else size, predictors.shape[1]):
            queries[asked] = row
            asked += row >= size or weights[row] == 0
        _grow_tree(predictors, target, weights, classes, tried, bag, drawn, queries[:asked], totals, rng)
    return totals


@_kernel
def _grow_tree(
    predictors: Floats,
    target: Floats,
    weights: Rows,
    classes: int,
    tried: int,
    bag: Rows,
    drawn: int,
    queries: Rows,
    totals: Floats,
    rng: np.random.Generator,
) -> None:
    width = len(bag)
    scratch = np.empty(predictors.shape[1], np.uint32)
    candidates = np.arange(width)
    sums, left_sums = np.zeros(classes or 1), np.zeros(classes or 1)
    # A node is a range of the bag and a range of the queries. One that no query reaches need not be split.
    nodes = [(0, drawn, 0, len(queries))]
    while nodes:
        start, stop, first, last = nodes.pop()
        if first == last:
            continue
        count, pure = _tally(bag[0, start:stop], target, weights, classes, sums)
        best_score, chosen, cut = -1.0, -1, 0
        if not pure and (classes or count > _LARGEST_REGRESSION_LEAF):
            for place in range(tried):
                swap = place + int(rng.random() * (width - place))
                candidates[place], candidates[swap] = candidates[swap], candidates[place]
                predictor = candidates[place]
                rows, values = bag[predictor, start:stop], predictors[predictor]
                if classes:
                    score, position = _gini_split(rows, values, target, weights, count, sums, left_sums)
                else:
                    score, position = _squares_split(rows, values, target, weights, count, sums[0])
                if score > best_score:
                    best_score, chosen, cut = score, predictor, start + position

        if chosen < 0:
            winner = _majority(sums, rng) if classes else 1
            for place in range(first, last):
                totals[queries[place], winner] += 1
                if not classes:
                    totals[queries[place], 0] += sums[0] / count
            continue
        values = predictors[chosen]
        below, above = values[bag[chosen, cut - 1]], values[bag[chosen, cut]]
        midpoint = (below + above) / 2
        threshold = midpoint if midpoint < above else below
        for predictor in range(width):
            if predictor != chosen:
                _partition(bag[predictor, start:stop], values, threshold, scratch)
        middle = first + _partition(queries[first:last], values, threshold, scratch)
        nodes.append((cut, stop, middle, last))
        nodes.append((start, cut, first, middle))


@_kernel
def _tally(rows: Rows, target: Floats, weights: Rows, classes: int, sums: Floats) -> tuple[int, bool]:
    """The node's size and whether it is pure. `sums` gets its class counts, or the sum of its target."""
    sums[:] = 0
    count, total, pure = 0, 0.0, True
    for row in rows:
        count += weights[row]
        pure &= target[row] == target[rows[0]]
        if classes:
            sums[int(target[row])] += weights[row]
        else:
            total += weights[row] * target[row]
    sums[0] += total
    return count, pure


@_kernel
def _squares_split(
    rows: Rows, values: Floats, target: Floats, weights: Rows, count: int, total: float
) -> tuple[float, int]:
    """The largest drop in the sum of squares, over `count`, and the rows on its left; -1 if there is none."""
    best_score, best_position = -1.0, 0
    mean, left, left_sum = total / count, 0.0, 0.0
    for place in range(len(rows) - 1):
        row = rows[place]
        left += weights[row]
        left_sum += weights[row] * (target[row] - mean)
        score = left_sum * left_sum / (left * (count - left))
        better = (score > best_score) & (values[row] < values[rows[place + 1]])
        best_score = score if better else best_score
        best_position = place + 1 if better else best_position
    return best_score, best_position


@_kernel
def _gini_split(
    rows: Rows, values: Floats, target: Floats, weights: Rows, count: int, sums: Floats, left_sums: Floats
) -> tuple[float, int]:
    """As `_squares_split`, with a score that grows as the Gini impurity falls."""
    best_score, best_position = -1.0, 0
    left = left_squares = right_squares = 0.0
    for label in range(len(sums)):
        left_sums[label] = 0
        right_squares += sums[label] ** 2
    for place in range(len(rows) - 1):
        row = rows[place]
        label, weight = int(target[row]), float(weights[row])
        left_squares += weight * (2 * left_sums[label] + weight)
        right_squares -= weight * (2 * (sums[label] - left_sums[label]) - weight)
        left_sums[label] += weight
        left += weight
        if values[row] < values[rows[place + 1]]:
            score = left_squares / left + right_squares / (count - left)
            if score > best_score:
                best_score, best_position = score, place + 1
    return best_score, best_position


@_kernel
def _majority(counts: Floats, rng: np.random.Generator) -> int:
    """The commonest class, with ties broken at random."""
    winner, ties = 0, 1
    for label in range(1, len(counts)):
        if counts[label] > counts[winner]:
            winner, ties = label, 1
        elif counts[label] == counts[winner] > 0:
            ties += 1
            winner = label if rng.random() * ties < 1 else winner
    return winner


@_kernel
def _partition(rows: Rows, values: Floats, threshold: float, scratch: Rows) -> int:
    """Move the rows at or below the threshold to the front, keeping their order, and count them."""
    # Each row is written to both sides, because a branch here would be mispredicted half the time.
    left = right = np.uint64(0)
    for row in rows:
        rows[left] = scratch[right] = row
        goes_left = np.uint64(values[row] <= threshold)
        left += goes_left
        right += _ONE - goes_left
    for place in range(right):
        rows[left + np.uint64(place)] = scratch[place]
    return int(np.int64(left))
