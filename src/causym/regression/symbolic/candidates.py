"""Turning a proposed formula into a fitted, checked and scored candidate."""

import math
from dataclasses import dataclass

import numpy as np

from causym.formula.fitting import Fit, Template
from causym.formula.intervals import Interval, bounds
from causym.formula.simplify import simplify
from causym.formula.tree import Formula
from causym.regression.symbolic.grammar import Grammar
from causym.regression.symbolic.sample import Sample

_NATS_PER_SYMBOL = 0.8
_NATS_PER_FUNCTION = 2.0
_NATS_PER_BRACKET = 1.5  # a flat sum reads better than a slightly shorter nested one
# Dropping and factoring can shrink a formula, so the search may pass through larger ones.
_SIZE_SLACK = 10
_MAX_REACH = 3  # times the range of the target
_MAX_ARGUMENT_RANGE = 200
_MAX_EXPONENT = 12


@dataclass(frozen=True)
class Candidate:
    formula: Formula
    size: float
    loss: float  # mean squared error over the variance of the target
    score: float  # description length in nats; lower is better


@dataclass
class Work:
    """A count that stands in for the clock. Its unit is the overhead of about three small fits."""

    done: float = 0.0

    def fit(self, nodes: int, rows: int, evaluations: int) -> None:
        self.done += 0.3 + nodes * (0.015 + 0.6e-5 * rows * evaluations)

    def check(self, nodes: int) -> None:
        self.done += 0.05 * nodes

    def products(self, count: float) -> None:
        self.done += 1 + 2e-7 * count


def _log_excess(interval: Interval, allowed: float) -> float:
    return math.log(max((interval[1] - interval[0]) / allowed, 1))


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

    def assess(self, formula: Formula) -> Candidate | None:
        """The formula with its constants fitted, or None if it is undefined or not allowed."""
        template = self.template(formula)
        return self.candidate(template, self.fit(template))

    def candidate(self, template: Template, fit: Fit) -> Candidate | None:
        sample, constants = self.sample, len(template.free)
        if constants > max(len(sample) - 2, 1):
            return None
        self.work.check(len(template.numbers))
        formula = self.tidy(template.formula()) if math.isfinite(fit.loss) else None
        if formula is None:
            return None
        spelled = self.grammar.spell(formula)
        size = self.grammar.size(spelled)
        if size > self.grammar.max_size + _SIZE_SLACK or not self.grammar.allows(spelled):
            return None
        risk = self._risk(formula)
        if risk is None:
            return None
        loss = fit.loss / sample.variance
        if loss < 1e-9:  # huge terms that cancel can swallow the target, and leave no residual
            loss = max(
                loss, np.var(sample.target - sample.evaluate(formula)) / sample.variance - sample.floor
            )
        # Left-out error exposes terms that serve a few rows, but says nothing once the fit is exact.
        error = max(fit.left_out_loss / sample.variance, loss) if loss > sample.floor else sample.floor
        score = (len(sample) - constants) / 2 * (math.log(error) + risk * (loss > sample.floor))
        score += self._description(formula, size, constants)
        return Candidate(formula, size, loss, score)

    def _description(self, formula: Formula, size: float, constants: int) -> float:
        """The nats it takes to state a formula. Functions and inputs cost extra, as picks out of many."""
        functions = sum(len(node.args) == 1 and node.op != "inv" for node in formula.walk())
        brackets = sum(arg.op == "add" for node in formula.walk() for arg in node.args)
        inputs = len(formula.variables)
        # A scale that happens to be 1 and an intercept that happens to be 0 were fitted all the same.
        fitted = max(constants, 2 if inputs else 1)
        return (
            _NATS_PER_SYMBOL * size
            + _NATS_PER_FUNCTION * functions
            + _NATS_PER_BRACKET * brackets
            + inputs * math.log(max(len(self.sample.names) / 3, 2))
            + fitted / 2 * math.log(len(self.sample))
        )

    def _risk(self, formula: Formula) -> float | None:
        """What is added to the log of the error for blowing up near the data; None for a pole among them."""
        sample = self.sample
        near = bounds(formula, sample.wider_box)
        reach = near or bounds(formula, sample.box, self.grammar.safe)
        if reach is None:
            return None
        excess = _log_excess(reach, _MAX_REACH * sample.span)
        risk = (0 if near else 0.06) + 0.03 * excess + 0.2 * max(excess - 1, 0) ** 2
        # A function that changes over a sliver of its argument's range is fitting single rows.
        for node in formula.walk():
            if node.op in ("exp", "tanh", "sin", "cos") and (ends := bounds(node.args[0], sample.box)):
                risk += 2 * _log_excess(ends, _MAX_ARGUMENT_RANGE)
            elif node.op == "pow":
                if abs(node.args[1].value) > 2 * _MAX_EXPONENT:  # on its way to being an exponential
                    return None
                risk += _log_excess((0, abs(node.args[1].value)), _MAX_EXPONENT)
        return risk

    def tidy(self, formula: Formula) -> Formula | None:
        """The simplified formula, or None if a constant part of it is undefined."""
        try:
            return simplify(formula, self.sample.positive)
        except (ArithmeticError, ValueError):
            return None
