"""A candidate as a function of a vector of constants, fitted by the project's constant fitter."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from causym.formula.fitting import Fit, Template
from causym.formula.functions import Array
from causym.formula.intervals import Box
from causym.formula.tree import Formula, apply, number, operands, split_coefficient, variable
from causym.regression.dasr.cohort import Rows

FAILED = Fit(math.inf, math.inf, 0)
_SIGN_ROUNDS = 3


class Effort(NamedTuple):
    iterations: int
    tolerance: float


def unround(value: float) -> float:
    """The value, moved a little if the fitter would take it for a fixed part of the formula."""
    return value + 1e-7 * max(abs(value), 1) if value % 0.5 == 0 else value


def replace_constants(formula: Formula, replacements: Iterable[Formula]) -> Formula:
    """The formula with its numbers replaced in the order of `walk`. A factor of -1 is a sign, and stays."""
    remaining = iter(replacements)
    return formula.rewrite(lambda node: next(remaining) if node.op == "number" and node.value != -1 else node)


class Curve:
    """A formula with signed powers, all of whose numbers are free. Its constants are in the order of `walk`.

    The fitter has no signed power. Where a base may change sign, the power is fitted as `s * |a|^b`, with
    the signs `s` as one more input, and is fitted again if the new constants change them.

    The inputs are the features of `box`, and then the `extras`.
    """

    def __init__(self, formula: Formula, box: Box, extras: Sequence[str] = ()) -> None:
        self.shape = formula
        signs: list[str] = []

        def may_be_negative(node: Formula) -> bool:
            if node.op == "add":
                return any(name in box for name in node.variables)
            return node.value == -1 or (node.name in box and box[node.name][0] < 0)

        def with_sign(node: Formula) -> Formula:
            if node.op != "pow" or not any(map(may_be_negative, node.args[0].walk())):
                return node
            signs.append(f"\0sign {len(signs)}")
            return variable(signs[-1]) * apply("abs", node.args[0]) ** node.args[1]

        fitted = formula.rewrite(with_sign)
        self._template = Template(fitted, {name: row for row, name in enumerate([*box, *extras, *signs])})
        self._free = np.array(sorted(self._template.free), dtype=np.intp)
        self.start: Array = self._template.numbers[self._free]
        factors = [factor for term in operands(fitted, "add") for factor in split_coefficient(term)[1]]
        nodes = [node for factor in factors for node in factor.walk()] if signs else []
        self._bases = [self._template.nodes[at - 1] for at, node in enumerate(nodes) if node.op == "abs"]

    @property
    def is_linear(self) -> bool:
        """Whether every constant is solved exactly, so that one start is enough."""
        return set(self._template.free) <= {coefficient for coefficient, _ in self._template.terms}

    def formula(self, constants: Array) -> Formula:
        return replace_constants(self.shape, map(number, constants))

    def fit(self, starts: Iterable[Array], rows: Rows, effort: Effort) -> tuple[Array, Fit]:
        """The best constants that any of the starts leads to."""
        best = self.start, FAILED
        for start in starts:
            fit = self._fit_from(start, rows, effort)
            if fit.loss < best[1].loss:
                best = self._template.numbers[self._free], fit
        return best

    def linearise(self, constants: Array, rows: Rows) -> tuple[Array, Array]:
        """The derivatives of the prediction, a row for each constant, and the residuals."""
        numbers = self._template.numbers
        numbers[self._free] = constants
        values, slopes = self._template.differentiate(self._with_signs(rows.inputs))
        prediction = sum(numbers[coefficient] * values[body] for coefficient, body in self._template.terms)
        return slopes[self._free], rows.target - prediction

    def _fit_from(self, start: Array, rows: Rows, effort: Effort) -> Fit:
        self._template.numbers[self._free] = start
        inputs = self._with_signs(rows.inputs)
        for _ in range(_SIGN_ROUNDS):
            fit = self._template.fit(inputs, rows.target, *effort)
            if fit.loss == math.inf or not self._update_signs(inputs):
                return fit
        return self._template.fit(inputs, rows.target, iterations=1)  # moves no constant inside a power

    def _with_signs(self, inputs: Array) -> Array:
        if self._bases:
            inputs = np.concatenate([inputs, np.ones((len(self._bases), inputs.shape[1]))])
            self._update_signs(inputs)
        return inputs

    def _update_signs(self, inputs: Array) -> bool:
        """Whether any sign changed. A base can hold another power, so each pass may settle only one."""
        changed = False
        for _ in self._bases:
            signs = np.where(self._template.differentiate(inputs).values[self._bases] < 0, -1.0, 1.0)
            if (signs == inputs[-len(signs) :]).all():
                break
            inputs[-len(signs) :], changed = signs, True
        return changed
