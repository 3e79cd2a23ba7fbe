"""Which formulas are allowed, and what they cost."""

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from causym.core.errors import InputError, unknown_name
from causym.core.options import check_number
from causym.formula.complexity import complexity, symbols
from causym.formula.functions import ALIASES, LOG_FLOOR
from causym.formula.intervals import Box, bounds
from causym.formula.tree import Formula, apply, multiply

TABLE_S3_COSTS: Mapping[str, float] = MappingProxyType(
    {
        **dict.fromkeys(("+", "-", "*", "/", "neg", "inv"), 1.0),
        **dict.fromkeys(("safe_sqrt", "square"), 1.5),
        **dict.fromkeys(("abs", "exp", "safe_log", "sin", "cos", "tan", "safe_pow"), 2.0),
        **dict.fromkeys(("sinh", "cosh", "tanh"), 2.5),
        **dict.fromkeys(("floor", "ceil", "round"), 3.0),
    }
)
TABLE_S3_NESTING: Mapping[str, Mapping[str, int]] = MappingProxyType(
    {
        outer: MappingProxyType(dict.fromkeys(group, 1))
        for group in (("sin", "cos", "tan"), ("sinh", "cosh", "tanh"), ("safe_log",))
        for outer in group
    }
)
_OPERATORS = (*TABLE_S3_COSTS, "sqrt", "log", "pow")
_LEAVES = ("number", "variable")
_FUNCTIONS = tuple(name for name in _OPERATORS if name not in ("+", "-", "*", "/", "neg", "inv", "square"))


class Grammar:
    """The operators, costs and limits of a search.

    The search works with plain functions and keeps them inside their domains; `guard` puts the safe forms
    in at the end.
    """

    def __init__(
        self,
        operators: Iterable[str] | None,
        costs: Mapping[str, float] | None,
        nesting: Mapping[str, Mapping[str, int]] | None,
        max_size: float,
    ) -> None:
        if isinstance(operators, str):
            raise InputError(f"operators must be a list of names, not the text {operators!r}")
        listed = [ALIASES.get(name, name) for name in (TABLE_S3_COSTS if operators is None else operators)]
        self.operators = {_plain(name, _OPERATORS) for name in listed}
        if not {"+", "*"} <= self.operators:
            raise InputError("operators must include '+' and '*': the search builds sums of weighted terms")
        # These add no new formulas: a coefficient can carry a sign, and a quotient is an inverse.
        self.operators |= {"-", "neg", *_LEAVES} | ({"/", "inv"} if {"/", "inv"} & self.operators else set())
        self.safe = {name.removeprefix("safe_") for name in listed if name.startswith("safe_")}
        self.costs = {
            _plain(name, _OPERATORS + _LEAVES): check_number(f"the cost of {name!r}", cost, 0)
            for name, cost in (*TABLE_S3_COSTS.items(), *_items("costs", costs or {}))
        }
        self.costs |= {f"safe_{name}": self.costs[name] for name in self.safe}
        self.nesting = {
            _plain(outer, _FUNCTIONS): {
                _plain(inner, _FUNCTIONS): check_number(f"the nesting of {inner!r} in {outer!r}", depth, 0)
                for inner, depth in _items(f"the nesting of {outer!r}", limits)
            }
            for outer, limits in _items("nesting", TABLE_S3_NESTING if nesting is None else nesting)
        }
        self.max_size = check_number("max_size", max_size, self.costs.get("number", 1))

    def size(self, formula: Formula) -> float:
        return complexity(formula, self.costs)

    def fits(self, size: float) -> bool:
        """Whether a size is within the limit. It is rounded first, as PySR does."""
        return round(size) <= self.max_size or size <= self.max_size

    def spell(self, formula: Formula) -> Formula:
        """The formula with whole powers written as products where their operator is not allowed."""
        return formula if {"square", "pow"} <= self.operators else formula.rewrite(self._spell_power)

    def _spell_power(self, node: Formula) -> Formula:
        if node.op != "pow" or node.args[1].value not in range(2, 13):
            return node
        allowed = ("square" if node.args[1].value == 2 else "pow") in self.operators
        return node if allowed else multiply(*[node.args[0]] * int(node.args[1].value))

    def allows(self, formula: Formula) -> bool:
        """Whether the formula keeps to the operators and to the limits on nesting."""
        return self.operators.issuperset(symbols(formula)) and all(
            _depth(arg, inner) <= limit
            for node in formula.walk()
            for inner, limit in self.nesting.get(node.op, {}).items()
            for arg in node.args
        )

    def guard(self, formula: Formula, box: Box) -> Formula:
        """The formula with safe forms wherever some input could take a function out of its domain."""
        anywhere = dict.fromkeys(box, (-1e30, 1e30))

        def safe_form(node: Formula) -> Formula:
            if node.op not in self.safe:
                return node
            whole = node.op == "pow" and node.args[1].op == "number" and node.args[1].value % 1 == 0
            if whole or bounds(node, anywhere):
                return node
            # SafeLog's floor would change the fit of data on a tiny scale.
            if node.op == "log" and (bounds(node, box) or (-math.inf,))[0] < math.log(LOG_FLOOR):
                return node
            return apply(f"safe_{node.op}", *node.args)

        return formula.rewrite(safe_form)


def _items(setting: str, value: object) -> Iterable[tuple[str, object]]:
    if not isinstance(value, Mapping):
        raise InputError(f"{setting} must be a mapping from operators, not {value!r}")
    return value.items()


def _plain(name: str, valid: tuple[str, ...]) -> str:
    name = ALIASES.get(name, name)
    if name not in valid:
        raise unknown_name("operator", name, valid)
    return name.removeprefix("safe_")


def _depth(formula: Formula, op: str) -> int:
    return (formula.op == op) + max((_depth(arg, op) for arg in formula.args), default=0)
