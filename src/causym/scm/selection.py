"""Choosing a node's formula for what it will be asked: values that the data do not hold.

The symbolic search prefers the shortest description, with rounded constants and no weak terms. Effects need
every real slope, and no curve that the data do not demand.
"""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from causym.formula.fitting import Template
from causym.formula.intervals import bounds, widened
from causym.formula.tree import (
    Formula,
    add,
    apply,
    multiply,
    number,
    operands,
    split_coefficient,
    variable,
    with_digits,
)
from causym.noise.spread import fit_spread
from causym.regression.symbolic.sparse import backward_elimination, forward_selection
from causym.scm.columns import Values

_EXACT = 1e-20  # of the target's variance: what is left is rounding
_NATS_PER_CONSTANT = 3.0
_NATS_PER_CURVE = 2.0
# Any real relation bends a little, and enough rows would show it. A curve has to matter at this many.
_CURVE_ROWS = 1000
_ROWS_PER_CHOICE = 2  # with fewer, some formula passes through any points
_MARGIN = 0.25  # of each input's range
_RIM = 0.25  # of the rows
_SHIFTABLE = ("tanh", "sin", "cos", "abs")
_WEIGHT = "\0weight"  # a name that no column has
_NUDGE = 1.001  # a factor of exactly 1 would not be fitted


class _Scored(NamedTuple):
    score: float
    formula: Formula


class Regression:
    """A target and its inputs, on complete rows. Each row's error counts in units of its `spread`."""

    def __init__(self, inputs: Values, target: np.ndarray, spread: np.ndarray | float = 1.0) -> None:
        self.inputs, self.target = inputs, target
        self._spread = np.broadcast_to(spread, target.shape)
        self._weights = self._spread.mean() / self._spread
        self._rows = {name: row for row, name in enumerate([*inputs, _WEIGHT])}
        self._matrix = np.array([*inputs.values(), self._weights])

    def take(self, rows: np.ndarray) -> "Regression":
        inputs = {name: values[rows] for name, values in self.inputs.items()}
        return Regression(inputs, self.target[rows], self._spread[rows])

    def loss(self, formula: Formula) -> float:
        with np.errstate(all="ignore"):
            loss = float(np.mean(((formula.evaluate(self.inputs) - self.target) * self._weights) ** 2))
        return loss if math.isfinite(loss) else math.inf

    def refit(self, formula: Formula) -> Formula:
        """The same form with the constants that fit best."""
        weighted = add(*(term * variable(_WEIGHT) for term in operands(formula, "add")))
        template = Template(weighted, self._rows, rescale=True)
        fit = template.fit(self._matrix, self.target * self._weights, 25, 1e-6)
        return template.formula().substitute({_WEIGHT: number(1)}) if math.isfinite(fit.loss) else formula

    def choose(self, found: Formula, others: Iterable[Formula]) -> Formula:
        """The best of `found`, its rivals on the front, their completions, and the straight line."""
        mean = found.evaluate(self.inputs)
        if is_rounding(self.target - mean, self.target):
            return found if self._affords(found) else self._best(found, others)
        # Unweighted, the noisiest rows would pay for curves that follow their noise.
        spread = fit_spread(self.inputs, mean, self.target - mean)
        weighted = (
            Regression(self.inputs, self.target, spread.evaluate(self.inputs, mean)) if spread else self
        )
        return weighted._best(found, others)

    def _best(self, found: Formula, others: Iterable[Formula]) -> Formula:
        with np.errstate(all="ignore"):
            line = self.complete(number(1))
            candidates = [found]
            for form in dict.fromkeys([found, *others]):
                if _curves(form):
                    variants = dict.fromkeys([form, loosen(form)])
                    candidates += [self.complete(self.refit(variant)) for variant in variants]
            straight = self._scored(line)
            scored = map(self._scored, filter(self._affords, candidates))
            for score, formula in sorted(scored, key=lambda each: each.score):
                if score < straight.score and self._travels(formula, line):
                    return formula if formula is found else self.rounded(formula)
            return self.rounded(line)

    def complete(self, formula: Formula, needed: Collection[str] = ()) -> Formula:
        """The formula with each linear term that earns its place, and without any term that does not.

        The inputs `needed` get a linear term regardless.
        """
        bodies = [multiply(*split_coefficient(term)[1]) for term in operands(formula, "add")]
        if needed:
            return self.refit(
                add(*(body for body in bodies if body.variables), *map(variable, needed), number(1))
            )
        terms = list(dict.fromkeys([number(1), *map(variable, self.inputs), *bodies]))
        columns = np.array([term.evaluate(self.inputs) for term in terms]) * self._weights
        if not np.isfinite(columns).all():
            return formula
        rows, sizes = len(self.target), np.array([_curves(term) for term in terms])
        target = self.target * self._weights
        chosen = forward_selection(columns, target, sizes, max(rows // 2, 2))
        centre = float(np.average(self.target, weights=self._weights**2))
        mean = ([0], np.array([centre]), rows * self.loss(number(centre)))

        def cost(subset: tuple[list[int], np.ndarray, float]) -> float:
            # Few rows to spare make the error look smaller than it is.
            error = max(subset[2], _EXACT * mean[2]) / (rows - len(subset[0]))
            return rows / 2 * math.log(error) + _NATS_PER_CONSTANT * len(subset[0])

        kept, weights, _ = min([mean, *backward_elimination(columns, target, chosen)], key=cost)
        weighted = sorted(zip(kept, weights, strict=True), key=lambda pair: (pair[0] == 0, pair[0]))
        return add(*(float(weight) * terms[index] for index, weight in weighted))

    def rounded(self, formula: Formula) -> Formula:
        """The formula with as few digits as leave its fit unchanged."""
        allowed = self.loss(formula) * (1 + 0.05 / len(self.target))
        shorter = (with_digits(formula, digits) for digits in range(3, 16))
        return next((each for each in shorter if self.loss(each) <= allowed), formula)

    def _affords(self, formula: Formula) -> bool:
        """Whether there are enough rows for a close fit to mean anything."""
        choices = len(Template(formula, self._rows).free) + _curves(formula)
        return len(self.target) > _ROWS_PER_CHOICE * choices

    def _scored(self, formula: Formula) -> _Scored:
        rows = len(self.target)
        constants = len(Template(formula, self._rows).free)
        loss = max(self.loss(formula), _EXACT * self.target.var()) * rows / max(rows - constants, 0.1)
        curves = _NATS_PER_CURVE * _curves(formula) * max(1, rows / _CURVE_ROWS)
        return _Scored(rows / 2 * math.log(loss) + _NATS_PER_CONSTANT * constants + curves, formula)

    def _travels(self, formula: Formula, line: Formula) -> bool:
        """Whether a formula is finite around the data, and beats the line on outer rows that neither saw."""
        if not _curves(formula):
            return True
        if self.loss(formula) > 0.5 * self.loss(line):
            distance = np.zeros(len(self.target))
            for name in formula.variables:
                values = self.inputs[name]
                distance = np.maximum(distance, np.abs(values - values.mean()) / values.std())
            order = np.argsort(-distance, kind="stable")
            rim, core = map(self.take, np.split(order, [math.ceil(_RIM * len(order))]))
            if rim.loss(core.refit(formula)) > rim.loss(core.refit(line)):
                return False
        box = {name: widened(values, _MARGIN) for name, values in self.inputs.items()}
        # A pole nearby is borne only for the sake of a far better fit.
        return bounds(formula, box, ("sqrt", "pow")) is not None or self.loss(formula) < 0.8 * self.loss(line)


def is_rounding(residuals: np.ndarray, target: np.ndarray) -> bool:
    return bool(np.mean(residuals**2) <= _EXACT * target.var() + 1e-30 * np.mean(target**2))


def loosen(formula: Formula) -> Formula:
    """The formula with a scale and a shift to fit inside each function that can use them."""

    def free(node: Formula) -> Formula:
        if node.op not in (*_SHIFTABLE, "exp"):
            return node
        terms = [term if node.op == "abs" else _NUDGE * term for term in operands(node.args[0], "add")]
        if node.op in _SHIFTABLE and all(term.variables for term in terms):
            terms.append(number(_NUDGE - 1))
        return apply(node.op, add(*terms))

    terms = operands(formula.rewrite(free), "add")
    return add(*terms, *[number(_NUDGE - 1)] * all(term.variables for term in terms))


def _curves(formula: Formula) -> int:
    """The number of functions and of products of inputs."""
    return sum(
        len(split_coefficient(node)[1]) - 1 if node.op == "mul" else bool(node.args) and node.op != "add"
        for node in formula.walk()
        if node.variables
    )
