"""The candidates still in the search, with what the key holder knows of each at its present constants."""

from collections.abc import Sequence

import numpy as np

from causym.encrypted.pooled.comparisons import Comparer, Differences, Indices
from causym.encrypted.pooled.queries import Signs
from causym.encrypted.pooled.summaries import BLOCK, Basis, Complex
from causym.formula.functions import Array
from causym.regression.dasr.kexpression import Tree, evaluate

# A series may leave out this much, in units of the square of half the target's range.
TOLERANCE = 1e-4


class Field:
    """Compares losses for Algorithm 2. Constants have the shape (position, candidate, stratum).

    A formula is resolved where its series meets the tolerance. Only resolved ones are compared on the data.
    A resolved formula beats any other, and of two others the tamer over the box wins, so a wild start
    works its way to where it can be judged, and costs no query until then.
    """

    def __init__(
        self, comparer: Comparer, entrants: Sequence[tuple[Tree, Basis]], strata: Indices, constants: Array
    ) -> None:
        trees, bases = zip(*entrants, strict=True)
        self._comparer, self._trees, self._bases, self._strata = comparer, trees, bases, strata
        self.counts = np.array([len(tree.constants) for tree in trees])
        self._members = {basis: np.array([each is basis for each in bases]) for basis in dict.fromkeys(bases)}
        shape = constants.shape[1:]
        self._coefficients = np.zeros((*shape, max(len(basis.blocks) for basis in bases) * BLOCK), complex)
        self._wildness = np.zeros(shape)  # -1 where resolved
        # The last value refused on each side of each constant. Until some constant moves, it would be again.
        self._refused = np.full((2, *constants.shape), np.nan)
        for basis, members in self._members.items():
            chosen = np.nonzero(np.broadcast_to(members[:, None], shape))
            coefficients, self._wildness[chosen] = self._assess(basis, constants, *chosen)
            self._coefficients[chosen[0], chosen[1], : coefficients.shape[1]] = coefficients

    @property
    def resolved(self) -> Signs:
        return np.asarray((self._wildness < 0).all(axis=1))

    def improves(self, constants: Sequence[Array], index: int, trial: Array) -> Signs:
        current = constants[index]
        known = (np.abs(self._refused[:, index] - trial) <= 1e-12 * np.abs(trial)).any(axis=0)
        wanted = (index < self.counts)[:, None] & ~known & (trial != current)
        better = np.zeros_like(wanted)
        if wanted.any():
            self._try(np.array([*constants[:index], trial, *constants[index + 1 :]]), wanted, better)
            self._refused[:, :, better] = np.nan
            side = ((trial > current) != better).astype(int)
            self._refused[(side[wanted], index, *np.nonzero(wanted))] = np.where(better, current, trial)[
                wanted
            ]
        return better

    def challenge(self, rivals: Array, wanted: Signs) -> Signs:
        """Where a whole other set of constants beats the present one, which it then replaces."""
        better = np.zeros(self._wildness.shape, bool)
        self._try(rivals, wanted, better)
        self._refused[:, :, better] = np.nan
        return better

    def best(self, count: int) -> Indices:
        """The `count` resolved candidates with the lowest loss, by quickselect. The earlier wins a tie."""
        chosen: list[int] = []
        undecided = np.flatnonzero(self.resolved)
        while 0 < count - len(chosen) < len(undecided):
            middle = len(undecided) // 2
            pivot, others = undecided[middle], np.delete(undecided, middle)
            gaps = (np.subtract(*map(self._loss, sorted((each, pivot), reverse=True))) for each in others)
            ahead = self._comparer.across_strata(gaps) != (others < pivot)
            if len(chosen) + ahead.sum() >= count:
                undecided = others[ahead]
            else:
                chosen += [*others[ahead], pivot]
                undecided = others[~ahead]
        return np.sort([*chosen, *undecided[: count - len(chosen)]]).astype(np.intp)

    def _try(self, trial: Array, wanted: Signs, better: Signs) -> None:
        """Mark in `better` the wanted trials that win, and take them as the present state."""
        assessed, batches = [], []
        for basis, members in self._members.items():
            chosen = np.nonzero(wanted & members[:, None])
            if len(chosen[0]):
                coefficients, wildness = self._assess(basis, trial, *chosen)
                asked = (wildness < 0) & (self._wildness[chosen] < 0)
                candidates, strata = chosen[0][asked], chosen[1][asked]
                gaps = coefficients[asked] - self._coefficients[candidates, strata, : coefficients.shape[1]]
                batches.append(Differences(basis.blocks, gaps, self._strata[strata]))
                assessed.append((chosen, coefficients, wildness, asked))
        for (chosen, coefficients, wildness, asked), lower in zip(
            assessed, self._comparer.within_strata(batches), strict=True
        ):
            wins = wildness < self._wildness[chosen]
            wins[asked] = lower
            moved = (chosen[0][wins], chosen[1][wins])
            better[moved], self._wildness[moved] = True, wildness[wins]
            self._coefficients[moved[0], moved[1], : coefficients.shape[1]] = coefficients[wins]

    def _assess(
        self, basis: Basis, constants: Array, candidates: Indices, strata: Indices
    ) -> tuple[Complex, Array]:
        """The coefficients and the wildness of each (candidate, stratum). `candidates` is sorted."""
        values = np.empty((len(candidates), basis.size))
        columns = constants[:, candidates, strata, None]
        starts = [0, *np.flatnonzero(np.diff(candidates)) + 1]
        with np.errstate(all="ignore"):
            for start, end in zip(starts, [*starts[1:], len(candidates)], strict=True):
                values[start:end] = evaluate(
                    self._trees[candidates[start]], columns[:, start:end], basis.nodes
                )
        expansion = basis.expand(values)
        return expansion.coefficients, np.where(expansion.error <= TOLERANCE, -1.0, expansion.excursion)

    def _loss(self, candidate: int | np.integer) -> Complex:
        """The candidate's coefficients in their place among all the blocks."""
        layout, blocks = self._comparer.layout, self._bases[candidate].blocks
        placed = np.zeros((layout.strata, layout.blocks * BLOCK), complex)
        own = self._coefficients[candidate, :, : len(blocks) * BLOCK]
        placed[self._strata, blocks.start * BLOCK : blocks.stop * BLOCK] = own
        return placed
