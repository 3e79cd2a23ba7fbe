"""Turning a proposed formula into a fitted, checked and scored candidate."""

import math
from dataclasses import dataclass

from causym.formula.fitting import Fit, Template
from causym.formula.intervals import bounds
from causym.formula.simplify import simplify
from causym.formula.tree import Formula
from causym.regression.symbolic.grammar import Grammar
from causym.regression.symbolic.sample import Sample

NATS_PER_SYMBOL = 0.8
# Dropping and factoring can shrink a formula, so the search may pass through larger ones.
_SIZE_SLACK = 10


@dataclass(frozen=True)
class Candidate:
    formula: Formula
    size: float
    loss: float  # mean squared error over the variance of the target
    score: float  # description length in nats; lower is better


@dataclass
class Work:
    """A count of arithmetic and of candidates built, which stands in for the clock."""

    done: float = 0.0

    def fit(self, nodes: int, rows: int, evaluations: int) -> None:
        self.done += 1 + nodes * (0.05 + 1e-5 * rows * evaluations)

    def products(self, count: float) -> None:
        self.done += 1 + 2e-7 * count


@dataclass(frozen=True)
class Judge:
    """Fits and scores formulas on one sample."""

    sample: Sample
    grammar: Grammar
    work: Work

    def template(self, formula: Formula, rescale: bool = False) -> Template:
        return Template(formula, self.sample.rows, rescale)

    def fit(self, template: Template, iterations: int = 30, tolerance: float = 1e-4) -> Fit:
        fit = template.fit(self.sample.inputs, self.sample.target, iterations, tolerance)
        self.work.fit(len(template.numbers), len(self.sample), fit.evaluations)
        return fit

    def assess(self, formula: Formula, rescale: bool = False) -> Candidate | None:
        """The formula with its constants fitted, or None if it is undefined or not allowed."""
        template = self.template(formula, rescale)
        return self.candidate(template, self.fit(template))

    def candidate(self, template: Template, fit: Fit) -> Candidate | None:
        formula = tidy(template.formula()) if math.isfinite(fit.loss) else None
        if formula is None:
            return None
        spelled = self.grammar.spell(formula)
        size = self.grammar.size(spelled)
        if size > self.grammar.max_size + _SIZE_SLACK or not self.grammar.allows(spelled):
            return None
        risk = self._risk(formula)
        if risk is None:
            return None
        sample = self.sample
        loss = fit.loss / sample.variance
        # Left-out error exposes terms that serve a few rows, but says nothing once the fit is exact.
        error = fit.left_out_loss / sample.variance if loss > sample.floor else sample.floor
        rows = len(sample)
        score = rows / 2 * (math.log(error) + risk) + len(template.free) / 2 * math.log(rows)
        return Candidate(formula, size, loss, score + NATS_PER_SYMBOL * size)

    def _risk(self, formula: Formula) -> float | None:
        """The share of extra error charged for blowing up near the data; None for a pole among them."""
        reach = bounds(formula, self.sample.wider_box)
        if reach is None:
            return None if bounds(formula, self.sample.box) is None else 0.08
        return min(0.02 * math.log(max((reach[1] - reach[0]) / self.sample.span / 4, 1)), 0.08)


def tidy(formula: Formula) -> Formula | None:
    """The simplified formula, or None if a constant part of it is undefined."""
    try:
        return simplify(formula)
    except (ArithmeticError, ValueError):
        return None
