"""Fitted candidates, and the two rules that rank them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causym.formula.functions import Array
from causym.formula.intervals import bounds
from causym.formula.piecewise import Piecewise
from causym.formula.tree import Formula
from causym.regression.dasr.candidates import Candidate
from causym.regression.dasr.cohort import Cohort
from causym.regression.dasr.curve import Curve
from causym.regression.dasr.powers import spell_powers

# What the default rule charges, in units of rows * log(error). The best of many tries looks better than it
# is, even on rows left out, so each choice that the data make has to earn this much.
EDIT_COST = 6.0
CONSTANT_COST = 1.0
SYMBOL_COST = 0.25
DIFFERENCE_COST = 6.0
# Whoever splits by a category expects its groups to differ in level, so that difference needs no proof.
LEVEL_CREDIT = 2.0

_ROUNDING = 1e-18  # of the target's mean square


@dataclass(frozen=True)
class Model:
    """A candidate with constants for each stratum."""

    candidate: Candidate
    curve: Curve
    constants: Array  # a row for each stratum
    loss: float
    left_out_loss: float
    rows: int  # on how many the losses were measured
    differences: int = 0  # how many more numbers were fitted than one set of constants has
    splits: frozenset[int] = frozenset()  # those across which some constant differs
    levels: tuple[int, ...] = ()  # how many of the differences set the levels of each category

    @cached_property
    def symbols(self) -> int:
        return sum(1 for _ in self.candidate.tree.walk())

    @property
    def expected_loss(self) -> float:
        """The mean squared error expected on new rows.

        Leaving a row out says nothing where that row alone sets a constant, so the estimate is never less
        than that of generalised cross-validation.
        """
        spare = self.rows - len(self.curve.start) - self.differences
        return max(self.left_out_loss, self.loss * (self.rows / spare) ** 2) if spare > 0 else math.inf

    def formulas(self, cohort: Cohort) -> list[Formula]:
        """The formula of each stratum."""
        distinct, which = np.unique(self.constants, axis=0, return_inverse=True)
        spelled = [spell_powers(self.curve.formula(constants), cohort.box) for constants in distinct]
        return [spelled[index] for index in which.ravel()]

    def equation(self, cohort: Cohort) -> Formula | Piecewise:
        return cohort.equation(self.formulas(cohort), self.splits)


@dataclass(frozen=True)
class Rule:
    """How models are ranked: by their error on the training rows, or by that expected on new rows."""

    cohort: Cohort
    held_out: bool

    def score(self, model: Model) -> float:
        """A mean squared error, raised by the charges of the default rule. Lower is better."""
        if not self.held_out:
            return max(model.loss, self.floor)
        charge = (
            EDIT_COST * len(model.candidate.edits)
            + CONSTANT_COST * len(model.curve.start)
            + SYMBOL_COST * model.symbols
            + DIFFERENCE_COST * (model.differences - sum(model.levels))
            - LEVEL_CREDIT * len(model.levels)
        )
        return max(model.expected_loss, self.floor) * math.exp(charge / len(self.cohort.target))

    def admits(self, model: Model) -> bool:
        """Whether the model is defined on the rows and, under the default rule, all over the box."""
        if not math.isfinite(self.score(model)):
            return False
        box = self.cohort.box
        return not self.held_out or all(bounds(formula, box) for formula in set(model.formulas(self.cohort)))

    @cached_property
    def floor(self) -> float:
        """Errors below this are rounding, and count as equal."""
        return _ROUNDING * float(np.mean(self.cohort.target**2)) or np.finfo(np.float64).tiny.item()
