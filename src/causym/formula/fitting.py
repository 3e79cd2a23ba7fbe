"""Fitting a formula's constants by least squares, and differentiating it."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from causym.formula import fitting_kernel as kernel
from causym.formula.functions import Array
from causym.formula.tree import Formula, add, multiply, number, operands, split_coefficient

Role = Literal["coefficient", "offset", "phase", "exponent"]

_CODES: Mapping[str, int] = MappingProxyType({name: code for code, name in enumerate(kernel.OPERATORS)})


class Fit(NamedTuple):
    loss: float  # mean squared error; infinite if the formula is undefined on some row
    left_out_loss: float  # the same for rows left out one at a time, to first order
    evaluations: int


class Derivatives(NamedTuple):
    """Rows of `values` and `slopes` are nodes: what each computes, and the formula's derivative in it."""

    values: Array
    slopes: Array


def is_structural(value: float, role: Role) -> bool:
    """Whether a number is part of a formula's form: 1, -1, or a whole or half exponent."""
    return value % 0.5 == 0 if role == "exponent" else abs(value) == 1


class Template:
    """A formula whose constants can be fitted.

    The coefficients of the outermost terms are solved exactly at every step (variable projection), and the
    other constants follow Levenberg-Marquardt. Structural numbers stay as they are, except that `rescale`
    fits a coefficient for every outermost term. `rows` maps a variable to its row of the inputs.

    `numbers` holds the constants by node, and `free` maps the nodes of those to be fitted to their roles.
    """

    def __init__(self, formula: Formula, rows: Mapping[str, int], rescale: bool = False) -> None:
        self._rows = rows
        self._code: list[tuple[int, int, int]] = []
        self._starts: list[float] = []
        self.free: dict[int, Role] = {}
        self.nodes: list[int] = []  # the nodes of the terms' factors, in the order of `walk`
        self.terms: list[tuple[int, int]] = []  # the nodes of each term's coefficient and of the rest of it
        self._factors: list[tuple[Formula, ...]] = []
        for term in operands(formula, "add"):
            value, factors = split_coefficient(term)
            coefficient = self._emit(kernel.NUMBER, value=value)
            if rescale or abs(value) != 1:
                self.free[coefficient] = "coefficient" if factors else "offset"
            body = (
                self._chain("mul", factors, "coefficient") if factors else self._emit(kernel.NUMBER, value=1)
            )
            self.terms.append((coefficient, body))
            self._factors.append(factors)
        self.numbers = np.array(self._starts, dtype=np.float64)
        self._tape = np.array(self._code, dtype=np.int64)
        self._order: list[int] = []
        self._triangle = np.empty((0, 0))

    def fit(self, inputs: Array, target: Array, iterations: int = 50, tolerance: float = 1e-8) -> Fit:
        """Fit the free constants, starting from their present values. `inputs` has a row per variable."""
        linear = [term for term in self.terms if term[0] in self.free]
        terms = linear + [term for term in self.terms if term[0] not in self.free]
        self._order = list(dict.fromkeys([*(coefficient for coefficient, _ in linear), *self.free]))
        self._triangle = np.zeros((len(self._order), len(self._order)))
        loss, left_out, evaluations = kernel.minimise(
            self._tape,
            self.numbers,
            np.array(terms, dtype=np.int64),
            np.array(self._order, dtype=np.int64),
            len(linear),
            inputs,
            target,
            iterations,
            tolerance,
            self._triangle,
        )
        if not math.isfinite(left_out + self.numbers.sum() + self._triangle.sum()):
            return Fit(math.inf, math.inf, evaluations)
        return Fit(loss, left_out, evaluations)

    def uncertainty(self) -> dict[int, Array]:
        """A vector per constant of the last fit. Their dot products are covariances per unit of noise."""
        lengths = np.sqrt((self._triangle**2).sum(axis=0))
        lengths[lengths == 0] = 1e-100
        scaled = self._triangle / lengths
        np.fill_diagonal(scaled, np.maximum(scaled.diagonal(), 1e-15))
        return dict(zip(self._order, np.linalg.inv(scaled) / lengths[:, None], strict=True))

    def differentiate(self, inputs: Array) -> Derivatives:
        """The value of every node, and the derivative of the formula in it."""
        values, slopes = np.zeros((2, len(self._tape), inputs.shape[1]))
        everything = np.ones(len(self._tape), dtype=np.bool_)
        kernel.forward(self._tape, self.numbers, inputs, everything, values)
        kernel.backward(self._tape, self.numbers, np.array(self.terms), everything, values, slopes)
        return Derivatives(values, slopes)

    def formula(self) -> Formula:
        """The formula with the present values of its constants."""
        numbers, nodes = self.numbers.tolist(), iter(self.nodes)

        def current(node: Formula) -> Formula:
            index = next(nodes)
            return number(numbers[index]) if node.op == "number" else node

        return add(
            *[
                multiply(number(numbers[coefficient]), *[factor.rewrite(current) for factor in factors])
                for (coefficient, _), factors in zip(self.terms, self._factors, strict=True)
            ]
        )

    def _emit(self, op: int, left: int = 0, right: int = 0, value: float = 0.0) -> int:
        self._code.append((op, left, right))
        self._starts.append(value)
        return len(self._code) - 1

    def _chain(self, op: str, args: tuple[Formula, ...], role: Role) -> int:
        node = self._compile(args[0], role)
        for arg in args[1:]:
            node = self._emit(_CODES[op], node, self._compile(arg, role))
        return node

    def _compile(self, formula: Formula, role: Role) -> int:
        op, args = formula.op, formula.args
        if op == "number":
            node = self._emit(kernel.NUMBER, value=formula.value)
            if not is_structural(formula.value, role):
                self.free[node] = role
        elif op == "variable":
            node = self._emit(kernel.VARIABLE, self._rows[formula.name])
        elif op == "add":
            node = self._chain(op, args, "phase" if role == "phase" else "offset")
        elif op == "mul":
            node = self._chain(op, args, "coefficient")
        elif len(args) == 2:
            whole = args[1].op == "number" and args[1].value in range(2, 9)
            base, exponent = self._compile(args[0], "offset"), self._compile(args[1], "exponent")
            node = self._emit(kernel.WHOLE_POW if whole else _CODES[op], base, exponent)
        else:
            inner = self._compile(args[0], "phase" if op in ("sin", "cos") else "offset")
            node = self._emit(_CODES[op], inner, inner)
        self.nodes.append(node)
        return node
