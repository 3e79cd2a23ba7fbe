"""The key holder in pooled mode: Algorithm 2 for all the candidates in lock step, then two cuts."""

from collections.abc import Sequence

import numpy as np

from causym.core.errors import CausymError, InputError
from causym.encrypted.descent import descend, draw_starts, parse_schedule
from causym.encrypted.forms import Found, Progress
from causym.encrypted.pooled.comparisons import Comparer, Oracle
from causym.encrypted.pooled.field import Field
from causym.encrypted.pooled.polish import polish
from causym.encrypted.pooled.summaries import Layout
from causym.regression.dasr.kexpression import Tree

# Large relative steps find each constant's size, and the additive ones let it change sign.
SCHEDULE = "50% x 10, 1 x 3, 25% x 3, 0.25 x 2, 10% x 3"
POLISH_TRIALS = 300
_HEATS = ((64, 1 / 3), (16, 2 / 3))  # how many candidates are kept, and their share of the polishing trials
_MAX_COEFFICIENTS = 20_000_000  # held at once; the search then stays under 2 GB


def pooled_search(
    candidates: Sequence[Tree],
    layout: Layout,
    oracle: Oracle,
    schedule: str | None = None,
    trials: int | None = None,
    seed: int = 0,
    progress: Progress = lambda _: None,
) -> Found:
    stages = parse_schedule(SCHEDULE if schedule is None else schedule)
    trials = POLISH_TRIALS if trials is None else trials
    entrants = [(tree, basis) for tree in candidates if (basis := layout.basis_of(tree.features))]
    if not entrants:
        raise InputError("every candidate has more features than the study's degrees provide for")
    if len(entrants) * layout.strata * max(basis.size for _, basis in entrants) > _MAX_COEFFICIENTS:
        raise InputError("the search would outgrow 2 GB; use shorter bases, fewer strata or lower degrees")

    def report() -> None:
        progress(f"{state}: {comparer.comparisons:,} comparisons in {comparer.rounds:,} rounds")

    comparer = Comparer(layout, oracle, report)
    state = f"Algorithm 2 on {len(entrants):,} candidates"
    strata = comparer.occupied_strata()
    random = np.random.default_rng(seed)
    constants = draw_starts(
        random, max(len(tree.constants) for tree, _ in entrants), len(entrants), len(strata)
    )
    field = Field(comparer, entrants, strata, constants)
    constants = np.array(descend(constants, stages, field.improves))
    unresolved = len(candidates) - int(field.resolved.sum())
    if unresolved == len(candidates):
        raise CausymError("no candidate is smooth enough within the limits; narrow them, or raise degrees")

    for places, share in _HEATS if trials else ():
        kept = field.best(places)
        state = f"polishing the best {len(kept)}"
        entrants, constants = [entrants[index] for index in kept], constants[:, kept]
        field = Field(comparer, entrants, strata, constants)
        constants = polish(constants, field.counts, round(share * trials), random, field.challenge)
    (winner,) = field.best(1)
    fitted = dict(zip(strata.tolist(), constants[: field.counts[winner], winner].T.tolist(), strict=True))
    return Found(
        entrants[winner][0], fitted, unresolved, comparer.rounds, comparer.queries, comparer.comparisons
    )
