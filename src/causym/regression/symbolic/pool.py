"""The candidates met on one sample, and the order in which their neighbours are tried."""

import math
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle

from causym.core.errors import InputError
from causym.formula.simplify import skeleton
from causym.formula.tree import Formula, operands
from causym.regression.symbolic.candidates import Candidate, Judge
from causym.regression.symbolic.dictionary import Dictionary
from causym.regression.symbolic.edits import edits
from causym.regression.symbolic.front import present
from causym.regression.symbolic.moves import Neighbourhood
from causym.regression.symbolic.snapping import prune, squeezed

# What a symbol costs, in log error, when the next formula to vary is chosen. Low prices push accuracy, and
# high ones return to short formulas, whose descendants are less often stuck imitating the true form.
_PRICES = (0.05, 0.3, 0.7, 0.15, 0.5, 1.2)
_SHORT = 12  # a size that is not worth trying to shorten
_MAX_RIVALS = 6  # a fit that more members beat is dropped
_SQUEEZES = 12
_NEARLY_EXACT = 1e-12


@dataclass(frozen=True)
class Goal:
    """The search stops at a formula whose relative loss and size are both below these."""

    loss: float
    size: float


class Pool:
    """The best candidate of each form. `checker` confirms on more rows that one has reached the goal."""

    def __init__(self, dictionary: Dictionary, checker: Judge, goal: Goal) -> None:
        self.dictionary, self.judge, self.checker, self.goal = dictionary, dictionary.judge, checker, goal
        self.members: dict[str, Candidate] = {}
        self.winner_size = math.inf
        self._losses: defaultdict[int, list[float]] = defaultdict(list)  # sorted, by whole size
        self._smallest: dict[str, float] = {}  # by fingerprint
        self._waiting: dict[str, Candidate] = {}
        self._expanded: set[str] = set()
        self._respelled: set[Formula] = set()
        self._prices = cycle(_PRICES)

    @property
    def reached(self) -> bool:
        return self.winner_size < math.inf

    def ranked(self) -> list[Candidate]:
        return sorted(self.members.values(), key=lambda member: member.score)

    def best(self) -> Candidate:
        return self.ranked()[0]

    def offer(self, proposals: Iterable[Formula]) -> None:
        """Fit the proposals in turn, stopping if one is the first to reach the goal."""
        admitted, reached = [], self.reached
        # A constant that overflows while a proposal is built comes from a degenerate fit: drop its batch.
        with suppress(InputError):
            for proposal in proposals:
                if candidate := self._try(proposal):
                    admitted.append(candidate)
                    self._admit(candidate)
                if self.reached and not reached:
                    return
        for candidate in sorted(admitted, key=lambda member: member.score)[:2]:
            self._admit(prune(candidate, self.judge))

    def grow(self, work: float) -> None:
        """Try the neighbours of the most promising members."""
        self._vary(work, lambda: self.reached)

    def _vary(self, work: float, is_done: Callable[[], bool]) -> None:
        until = self.judge.work.done + work
        while self._waiting and not is_done() and self.judge.work.done < until:
            parent = prune(self._next_parent(), self.judge)
            self._admit(parent)
            fingerprint = self._fingerprint(parent.loss)
            if parent.formula.variables and fingerprint not in self._expanded:
                self._expanded.add(fingerprint)
                neighbours = Neighbourhood(parent.formula, self.dictionary)
                small = edits(parent.formula, self.judge.sample)
                for moves in (small, neighbours.extensions(), neighbours.replacements()):
                    self.offer(() if is_done() else moves)

    def shorten(self, work: float) -> None:
        """Look for shorter spellings of the formula that reached the goal."""
        self._respell()
        if not self.is_settled():
            self._waiting = {key: m for key, m in self._waiting.items() if m.size < self.winner_size}
            self._vary(work, self.is_settled)
            self._respell()

    def _respell(self) -> None:
        while (best := self.best()).formula not in self._respelled:
            self._respelled.add(best.formula)
            self.offer(edits(best.formula, self.judge.sample))
            if not self.is_settled():
                self.offer(Neighbourhood(best.formula, self.dictionary).replacements())

    def squeeze(self) -> None:
        """Cut down the best formulas that are over the limit on size."""
        grammar, done = self.judge.grammar, set[Formula]()
        if grammar.fits(self.best().size):
            return
        for _ in range(_SQUEEZES):
            large = [m for m in self.members.values() if not grammar.fits(m.size) and m.formula not in done]
            if not large:
                return
            parent = min(large, key=lambda member: (self._rivals(member.size, member.loss), member.size))
            done.add(parent.formula)
            for candidate in squeezed(parent, self.judge):
                self._admit(candidate)

    def is_settled(self) -> bool:
        """Whether the goal is reached by a formula so short that another is unlikely to be shorter."""
        if not self.reached or self.winner_size <= _SHORT:
            return self.reached
        uses = [node.name for node in self.best().formula.walk() if node.op == "variable"]
        return len(uses) == len(set(uses)) and self.winner_size <= 4 * len(uses) + 2

    def _next_parent(self) -> Candidate:
        """The waiting member that is best at the next price, allowing for how many others beat it."""
        price = next(self._prices)

        def priority(key: str) -> float:
            member = self._waiting[key]
            rivals = math.log1p(self._rivals(member.size, member.loss))
            fit = member.score * 2 / len(self.judge.sample)
            return fit + price * (member.size + 3 * rivals)

        return self._waiting.pop(min(self._waiting, key=priority))

    def _rivals(self, size: float, loss: float) -> int:
        """How many members are more accurate and no larger."""
        return sum(bisect_left(losses, loss) for whole, losses in self._losses.items() if whole <= size)

    def _fingerprint(self, loss: float) -> str:
        """Equal losses mark one function in two spellings."""
        return f"{max(loss, self.judge.sample.floor):.3e}"

    def _try(self, proposal: Formula) -> Candidate | None:
        """The fitted proposal, if it can compete. Fitting costs less than simplifying and checking."""
        judge = self.judge
        if all(term.op != "number" for term in operands(proposal, "add")):
            proposal += 0.5
        template = judge.template(proposal, rescale=True)
        fit = judge.fit(template)
        loss, size = fit.loss / judge.sample.variance, judge.grammar.size(proposal)
        if loss < _NEARLY_EXACT:
            candidate = judge.candidate(template, fit)
            return candidate and prune(candidate, judge)
        if size >= self._smallest.get(self._fingerprint(loss), math.inf):
            return None
        if self.reached or self._rivals(size - 2, loss) > _MAX_RIVALS:
            return None
        self._smallest[self._fingerprint(loss)] = size
        return judge.candidate(template, fit)

    def _admit(self, candidate: Candidate) -> None:
        key = skeleton(candidate.formula)
        if key in self.members and self.members[key].score <= candidate.score + 0.01:
            return
        self.members[key] = candidate
        fingerprint = self._fingerprint(candidate.loss)
        if fingerprint not in self._waiting:
            insort(self._losses[round(candidate.size)], candidate.loss)
        twin = self._waiting.get(fingerprint)
        if candidate.formula.variables and (twin is None or candidate.size < twin.size):
            self._waiting[fingerprint] = candidate
        grammar, enough = self.judge.grammar, max(self.goal.loss, self.judge.sample.floor)
        if candidate.loss < enough and (checked := self.checker.assess(candidate.formula)):
            size = grammar.size(present(checked.formula, grammar))
            if checked.loss < enough and size < self.goal.size and grammar.fits(size):
                self.winner_size = min(size, self.winner_size)
