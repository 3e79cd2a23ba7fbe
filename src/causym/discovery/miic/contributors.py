"""Three-point information, and the search for the variable that best explains a dependence."""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from causym.discovery.miic.estimator import Estimator, Rows
from causym.discovery.miic.layout import NEGLIGIBLE
from causym.discovery.miic.sampler import Variables

_TIE = 1e-12


class Contributor(NamedTuple):
    variable: int
    score: float
    strength: float  # its unconditional information with the two ends, which breaks ties


def three_point(estimator: Estimator, x: int, y: int, z: int, given: Variables) -> float:
    """The shifted information of x and y that z explains. A negative value is the sign of a collider."""
    rows = estimator.rows((x, y, z, *given))
    explained = _side(rows, x, y, z, given) - rows.estimate(x, y, (*given, z)).shifted
    return explained if abs(explained) >= NEGLIGIBLE else 0.0


def best_contributor(
    estimator: Estimator, x: int, y: int, given: Variables, candidates: Iterable[int]
) -> Contributor | None:
    """The candidate with the highest positive score.

    Only the most promising candidate's bound is ever tightened, so most scores are never computed in full.
    """
    queue = []
    for z in candidates:
        rows = estimator.rows((x, y, z, *given))
        with_x, with_y = rows.estimate(x, z).shifted, rows.estimate(y, z).shifted
        weaker, stronger = (x, y) if with_x < with_y else (y, x)
        bounds = _score_bounds(rows, weaker, stronger, z, given)
        if (bound := next(bounds)) >= NEGLIGIBLE:
            queue.append((-bound, -(with_x + with_y), z, bounds))
    heapq.heapify(queue)

    leaders: list[Contributor] = []
    while queue:
        negated_bound, negated_strength, z, bounds = heapq.heappop(queue)
        if leaders and -negated_bound < leaders[0].score - _TIE:
            break
        if leaders and -negated_strength < leaders[0].strength:
            continue
        if (tighter := next(bounds, None)) is None:
            leaders.append(Contributor(z, -negated_bound, -negated_strength))
        elif tighter >= NEGLIGIBLE:
            heapq.heappush(queue, (-tighter, negated_strength, z, bounds))

    best = None
    for leader in sorted(leaders):
        if best is None or leader.score > best.score or leader.strength > best.strength:
            best = leader
    return best


def _score_bounds(rows: Rows, x: int, y: int, z: int, given: Variables) -> Iterator[float]:
    """Ever tighter and costlier upper bounds on the score of z. The last is the score itself."""
    pair = _side(rows, x, y, z, given)
    if given:
        yield pair
    lead_x = _side(rows, x, z, y, given) - pair
    yield min(pair, lead_x)
    lead_y = _side(rows, y, z, x, given) - pair
    # The log-odds that x - y is the weakest side of the triangle.
    weakest = min(lead_x, lead_y) - math.log1p(math.exp(-abs(lead_x - lead_y)))
    yield min(pair, weakest)
    yield min(pair - rows.estimate(x, y, (*given, z)).shifted, weakest)


def _side(rows: Rows, first: int, second: int, opposite: int, given: Variables) -> float:
    """The shifted information along one side of a triangle."""
    shifted = rows.estimate(first, second, given).shifted
    # The R package leaves a discrete pair's negative value in place if the third variable is continuous.
    return shifted if shifted >= 0 or rows.is_continuous(opposite) else 0.0
