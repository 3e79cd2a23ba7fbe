"""Operon's genetic programming as a regressor. It needs the extra `operon`."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from pyoperon import NodeType
from pyoperon.sklearn import SymbolicRegressor

from causym.core.errors import unknown_name
from causym.formula import Formula
from causym.formula.tree import add, apply, multiply, number, operands, variable
from causym.regression.base import FormulaRegressor, checked_inputs, target_values

_SAME_NAME = (
    "abs",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "floor",
    "log",
    "pow",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
)
_TRANSLATIONS: Mapping[str, Callable[..., Formula]] = {
    **{name: partial(apply, name) for name in _SAME_NAME},
    "add": add,
    "sub": operator.sub,
    "mul": multiply,
    "div": operator.truediv,
    "square": lambda x: x**2,
    "aq": lambda x, y: x / apply("sqrt", 1 + y**2),
    "log1p": lambda x: apply("log", 1 + x),
    "logabs": lambda x: apply("log", apply("abs", x)),
    "sqrtabs": lambda x: apply("sqrt", apply("abs", x)),
    "powabs": lambda x, y: apply("abs", x) ** y,
}
# The nearest that Operon has to Table S3. Like its safe operators, the last three take negative numbers.
_TABLE_S3 = "add,sub,mul,div,sin,cos,tan,sinh,cosh,tanh,exp,square,abs,floor,ceil,logabs,sqrtabs,powabs"
_LEAVES = ("constant", "variable")
_ROUNDING = 1e-6  # share of the target below which single precision leaves only noise

Criterion = Literal["bayesian_information_criterion", "akaike_information_criterion", "mean_squared_error"]


class Operon(FormulaRegressor):
    """NSGA-II on R² and length, with constants fitted by Levenberg-Marquardt.

    `further` holds any other keywords of pyoperon's `SymbolicRegressor`, which is `model_` after `fit`.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        threads: int = 1,
        allowed_symbols: str = _TABLE_S3,
        max_length: int = 15,
        population_size: int = 1000,
        max_evaluations: int = 1_000_000,
        optimizer_iterations: int = 10,
        model_selection_criterion: Criterion = "bayesian_information_criterion",
        further: Mapping[str, Any] | None = None,
    ) -> None:
        self.seed = seed
        self.threads = threads
        self.allowed_symbols = allowed_symbols
        self.max_length = max_length
        self.population_size = population_size
        self.max_evaluations = max_evaluations
        self.optimizer_iterations = optimizer_iterations
        self.model_selection_criterion = model_selection_criterion
        self.further = further

    def fit(self, X: Any, y: Any) -> Self:
        inputs = checked_inputs(X)
        target = target_values(y, len(inputs))
        self._remember(inputs)
        self.model_ = SymbolicRegressor(**self._keywords())
        if np.ptp(target) == 0:  # R² is undefined
            self.formula_ = number(target[0])
            return self
        self.model_.fit(inputs.to_numpy(), target.copy())  # Operon refuses a read-only array
        found = to_formula(self.model_.model_, dict(zip(self.model_.variables_, inputs, strict=True)))
        self.formula_ = _without_stray_intercept(found, _ROUNDING * target.std())
        return self

    def _keywords(self) -> dict[str, Any]:
        keywords = {"objectives": ["r2", "length"], **self.get_params(), **(self.further or {})}
        del keywords["further"]
        keywords["random_state"], keywords["n_threads"] = keywords.pop("seed"), keywords.pop("threads")
        for name in keywords.keys() - (known := SymbolicRegressor().get_params()).keys():
            raise unknown_name("Operon option", name, known)
        symbols = [symbol.strip() for symbol in keywords["allowed_symbols"].split(",")]
        for symbol in set(symbols) - {*_TRANSLATIONS, *_LEAVES}:
            raise unknown_name("Operon symbol", symbol, _TRANSLATIONS)
        return {**keywords, "allowed_symbols": ",".join([*symbols, *_LEAVES])}


def to_formula(tree: Any, names: Mapping[int, str]) -> Formula:
    """An Operon tree, whose printed form would round its constants. `names` is keyed by variable hash."""
    stack: list[Formula] = []
    for node in tree.Nodes:
        if node.IsConstant:
            unweighted = number(1)
        elif node.IsVariable:
            unweighted = variable(names[node.HashValue])
        else:  # postfix order, with the first operand last
            translate = _TRANSLATIONS[NodeType(node.Type).name.lower()]
            unweighted = translate(*[stack.pop() for _ in range(node.Arity)])
        stack.append(node.Value * unweighted)
    return stack.pop()


def _without_stray_intercept(formula: Formula, rounding: float) -> Formula:
    """Operon always adds an intercept. One that is rounding error would count against an exact form."""
    terms = operands(formula, "add")
    intercept = sum(term.value for term in terms if term.op == "number")
    return formula if abs(intercept) > rounding else add(*(term for term in terms if term.op != "number"))
