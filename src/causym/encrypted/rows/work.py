"""The server in rows mode: runs Algorithm 2 on ciphertexts, and asks the key holder for what CKKS lacks."""

import operator
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce

import numpy as np

from causym.core.errors import CausymError
from causym.encrypted.ckks import Ciphertext, dump
from causym.encrypted.descent import Stage, descend, parse_schedule
from causym.encrypted.forms import read_form
from causym.encrypted.keys import PublicKeys
from causym.encrypted.limits import TIMEOUT_SECONDS
from causym.encrypted.messages import Message, ProtocolError
from causym.encrypted.rows.arithmetic import FLOOR, Arithmetic, Encrypted
from causym.encrypted.rows.columns import batch_sizes, column_names
from causym.encrypted.study import Study
from causym.regression.dasr.kexpression import Tree, evaluate

Ask = Callable[[Message], Message]
Batch = tuple[int, dict[str, Ciphertext]]  # how many slots hold rows, and the columns

# Summing the slots adds noise of a fixed size: 2e-6 at the usual scale, which would decide comparisons.
# So a loss is summed at a scale that is this many times finer.
_LOSS_GAIN = 2.0**10


class RowsWork:
    kinds = ("fit", "result")

    def __init__(self, study: Study, keys: PublicKeys) -> None:
        self._study, self._keys = study, keys
        self._strata: list[list[Batch]] = []
        self._dialogue: _Dialogue | None = None

    def add(self, share: Message) -> None:
        sizes, names = share.get("sizes", list), column_names(self._study)
        valid = len(sizes) == len(self._study.conditions) and all(type(n) is int and n >= 0 for n in sizes)
        if not valid or sum(sizes) != share.get("rows", int):
            raise ProtocolError("the share's sizes do not match the study's strata")
        batches = [batch_sizes(size, self._keys.ckks.slots) for size in sizes]
        parts = share.expect("share", parts=sum(map(len, batches)) * len(names)).parts
        columns = map(self._keys.ckks.load_fresh, parts)
        self._strata = [
            [(rows, {name: next(columns) for name in names}) for rows in each] for each in batches
        ]

    def answer(self, message: Message) -> Message:
        """The next thing that the fit needs of the key holder, or else its outcome."""
        if message.kind == "result":
            if self._dialogue is None:
                raise ProtocolError("no fit is waiting for a result")
            return self._dialogue.resume(message)
        tree, stratum = read_form(message.get("form", str), self._study), message.get("stratum", int)
        schedule = parse_schedule(message.get("schedule", str))
        if not 0 <= stratum < len(self._strata):
            raise ProtocolError(f"the study has no stratum {stratum}")
        if not self._strata[stratum]:
            return Message("no rows")
        starts = list(map(self._keys.ckks.load_fresh, message.expect("fit", len(tree.constants)).parts))
        self.close()
        fit = partial(_Fit, self._keys, tree, self._strata[stratum], self._study.target)
        self._dialogue = _Dialogue(lambda ask: fit(ask).run(starts, schedule))
        return self._dialogue.next_message()

    def close(self) -> None:
        if self._dialogue:
            self._dialogue.abandon()
        self._dialogue = None


class _Fit:
    """One candidate on one stratum."""

    def __init__(self, keys: PublicKeys, tree: Tree, batches: Sequence[Batch], target: str, ask: Ask) -> None:
        self._keys, self._tree, self._batches, self._target, self._ask = keys, tree, batches, target, ask
        self._rows = sum(rows for rows, _ in batches)
        self._arithmetic = Arithmetic(keys.ckks, keys.relinearisation, partial(self._fresh, "refresh"))
        self._operations = {"+": operator.add, "-": operator.sub, "*": operator.mul}
        self._operations |= {sign: partial(self._delegated, sign) for sign in "/^"}

    def run(self, starts: Sequence[Ciphertext], schedule: Sequence[Stage]) -> Message:
        constants = descend(map(self._wrapped, starts), schedule, self._improves)
        outcome = [self._loss(constants), *constants]
        parts = [dump(self._arithmetic.lowered(each, FLOOR)) for each in outcome]
        return Message("fitted", {"rows": self._rows}, parts)

    def _improves(self, constants: Sequence[Encrypted], index: int, trial: Encrypted) -> Encrypted:
        # The present loss is computed anew, as in the paper: picked by arithmetic from the last two, it
        # would take on the noise of a trial that overflowed.
        changed = [*constants[:index], trial, *constants[index + 1 :]]
        return self._delegated("<", self._loss(changed), self._loss(constants))

    def _loss(self, constants: Sequence[Encrypted]) -> Encrypted:
        """The mean squared error, in every slot."""
        slots = np.arange(self._keys.ckks.slots)
        shares = []
        for rows, ciphertexts in self._batches:
            columns = {name: self._wrapped(column) for name, column in ciphertexts.items()}
            residuals = evaluate(self._tree, constants, columns, self._operations) - columns[self._target]
            # A square and a mask need two levels, and take less time with no more than that.
            residuals = self._wrapped(self._arithmetic.lowered(residuals, min(residuals.level, FLOOR + 2)))
            shares.append(residuals * residuals * ((slots < rows) * _LOSS_GAIN / self._rows))
        total = self._keys.sum_slots(self._arithmetic.lowered(reduce(operator.add, shares), FLOOR))
        total.scale *= _LOSS_GAIN
        return self._wrapped(total)

    def _delegated(self, operation: str, *operands: Encrypted) -> Encrypted:
        return self._wrapped(self._fresh(operation, *(self._arithmetic.lowered(x, FLOOR) for x in operands)))

    def _fresh(self, operation: str, *operands: Ciphertext) -> Ciphertext:
        result = self._ask(Message("request", {"operation": operation}, list(map(dump, operands))))
        return self._keys.ckks.load_fresh(result.expect("result", parts=1).parts[0])

    def _wrapped(self, ciphertext: Ciphertext) -> Encrypted:
        return Encrypted(self._arithmetic, ciphertext)


class _Dialogue:
    """Runs a job that asks questions in a thread, so that they can leave as replies to the key holder."""

    def __init__(self, job: Callable[[Ask], Message]) -> None:
        self._outgoing: queue.SimpleQueue[Message | Exception] = queue.SimpleQueue()
        self._incoming: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._waiting = False
        self._thread = threading.Thread(target=self._run, args=(job,), daemon=True)
        self._thread.start()

    def next_message(self) -> Message:
        self._waiting = False
        outgoing = self._outgoing.get()
        if isinstance(outgoing, Exception):
            raise (
                outgoing
                if isinstance(outgoing, CausymError)
                else ProtocolError(f"the fit failed: {outgoing}")
            )
        self._waiting = outgoing.kind == "request"
        return outgoing

    def resume(self, result: Message) -> Message:
        if not self._waiting:
            raise ProtocolError("no fit is waiting for a result")
        self._incoming.put(result)
        return self.next_message()

    def abandon(self) -> None:
        self._incoming.put(None)
        self._thread.join()

    def _run(self, job: Callable[[Ask], Message]) -> None:
        try:
            self._outgoing.put(job(self._ask))
        except Exception as error:  # raised again in next_message, which would otherwise wait for ever
            self._outgoing.put(error)

    def _ask(self, request: Message) -> Message:
        self._outgoing.put(request)
        with suppress(queue.Empty):
            if result := self._incoming.get(timeout=TIMEOUT_SECONDS):
                return result
        raise ProtocolError("the key holder went silent, and the fit was dropped")
