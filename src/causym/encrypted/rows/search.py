"""The key holder in rows mode: it starts each fit, and answers comparisons, divisions and powers."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causym.core.errors import CausymError, InputError
from causym.encrypted.descent import count_trials, descend, draw_starts, parse_schedule
from causym.encrypted.forms import Found, Progress
from causym.encrypted.keys import SecretKey
from causym.encrypted.link import Link
from causym.encrypted.messages import Message, ProtocolError
from causym.encrypted.study import Study
from causym.formula.functions import Array
from causym.regression.dasr.kexpression import ARITHMETIC, Tree

SCHEDULE = "50% x 6, 0.5 x 2, 15% x 5, 5% x 6, 1.5% x 6, 0.5% x 5"
RELATIVE_MARGIN = 1e-5
ABSOLUTE_MARGIN = 1e-6

# A value that outgrew its ciphertext decrypts to noise of 2^49 or more.
_OVERFLOW = 2.0**36
_CEILING = 2.0**20  # of a quotient or a power, so that one that reaches it makes the loss overflow
_PROBES = 5


class _Fitted(NamedTuple):
    rows: int
    loss: float
    constants: list[float]


def is_lower(trial: float, current: float) -> bool:
    """By more than CKKS noise could account for."""
    return trial < current * (1 - RELATIVE_MARGIN) - ABSOLUTE_MARGIN


class RowsSearch:
    def __init__(
        self, link: Link, key: SecretKey, study: Study, trees: Sequence[Tree], schedule: str | None, seed: int
    ) -> None:
        self._link, self._key, self._trees = link, key, trees
        self._schedule = SCHEDULE if schedule is None else schedule
        self._stages = parse_schedule(self._schedule)
        self._random = np.random.default_rng(seed)
        self._strata = len(study.conditions)
        self._rounds = self._comparisons = 0
        self._progress: Progress = lambda _: None
        self._planned = 0

    def forecast(self, queries_left: int) -> float:
        """The seconds that the search will take, from timing one loss of a few of its candidates."""
        probes = self._trees[:: math.ceil(len(self._trees) / _PROBES)]
        self._fit(
            probes[0], 0, [1.0] * len(probes[0].constants), ""
        )  # the server loads its keys on first use
        began = time.perf_counter()
        occupied = sum(
            self._fit(tree, stratum, [1.0] * len(tree.constants), "") is not None
            for tree in probes
            for stratum in range(self._strata)
        ) // len(probes)
        seconds_per_loss = (time.perf_counter() - began) / len(probes)
        trials = [count_trials(self._stages, len(tree.constants)) for tree in self._trees]
        self._planned = occupied * sum(trials)
        delegated = [sum(node.op in ("/", "^") for node in tree.walk()) for tree in self._trees]
        needed = self._rounds + occupied * int(np.dot(trials, 1 + 2 * np.array(delegated)))
        seconds = seconds_per_loss * (2 * sum(trials) + len(trials))
        if needed > queries_left:
            raise InputError(
                f"the search needs over {needed:,} queries and about {seconds:,.0f} s, and the server allows "
                f"{queries_left:,} more; list fewer candidates, or have its cap raised"
            )
        return seconds

    def run(self, progress: Progress) -> Found:
        """The candidate with the lowest loss over all the strata. The earlier wins a tie."""
        self._progress = progress
        best: tuple[float, Tree, dict[int, list[float]]] | None = None
        unresolved = 0
        for tree in self._trees:
            starts = draw_starts(self._random, self._strata, len(tree.constants)).tolist()
            tried = {
                stratum: self._fit(tree, stratum, start, self._schedule)
                for stratum, start in enumerate(starts)
            }
            fits = {stratum: fit for stratum, fit in tried.items() if fit}
            loss = sum(fit.loss * fit.rows for fit in fits.values()) / sum(fit.rows for fit in fits.values())
            unresolved += math.isinf(loss)
            if is_lower(loss, best[0] if best else math.inf):
                best = (loss, tree, {stratum: fit.constants for stratum, fit in fits.items()})
        if best is None:
            raise CausymError("every candidate's loss overflows; try another seed, or other candidates")
        return Found(best[1], best[2], unresolved, self._rounds, self._rounds, self._comparisons)

    def _fit(self, tree: Tree, stratum: int, starts: list[float], schedule: str) -> _Fitted | None:
        outcomes: list[bool] = []
        fields = {"form": str(tree), "stratum": stratum, "schedule": schedule}
        reply = self._send("fit", fields, starts)
        while reply.kind == "request":
            reply = self._send("result", {}, [self._result(reply, outcomes)])
        if reply.kind == "no rows":
            return None
        loss, *found = map(self._decrypt, reply.expect("fitted", parts=1 + len(starts)).parts)
        # Replaying the outcomes gives the constants free of noise, so that a run repeats to the last digit.
        replayed = iter(outcomes)
        exact = descend(starts, parse_schedule(schedule), lambda *_: next(replayed, False))
        if not np.allclose([slots.mean() for slots in found], exact, rtol=1e-4, atol=1e-4):
            raise ProtocolError("the server's constants do not follow from the comparisons")
        return _Fitted(reply.get("rows", int), _loss(loss), exact)

    def _result(self, request: Message, outcomes: list[bool]) -> Array | float:
        operation = request.get("operation", str)
        if operation not in ("refresh", "<", "/", "^"):
            raise ProtocolError(f"the server asks for an unknown operation, {operation[:20]!r}")
        operands = [
            self._decrypt(part) for part in request.expect("request", 1 + (operation != "refresh")).parts
        ]
        if operation == "<":
            outcomes.append(is_lower(*map(_loss, operands)))
            self._comparisons += 1
            self._progress(f"comparison {self._comparisons:,} of {self._planned:,}")
            return float(outcomes[-1])
        if operation == "refresh":
            return operands[0]
        with np.errstate(all="ignore"):
            values = np.nan_to_num(ARITHMETIC[operation](*operands), nan=_CEILING)
        return np.asarray(np.clip(values, -_CEILING, _CEILING))

    def _send(self, kind: str, fields: dict[str, object], values: Sequence[Array | float]) -> Message:
        self._rounds += 1
        return self._link.ask(kind, fields, [self._key.encrypt(each) for each in values])

    def _decrypt(self, part: bytes) -> Array:
        return self._key.decrypt(part).real


def _loss(slots: Array) -> float:
    loss = float(slots.mean())
    return loss if -1 < loss < _OVERFLOW else math.inf
