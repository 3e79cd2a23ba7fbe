"""Writing a formula as text that `parse` reads back exactly."""

import re
from collections.abc import Callable

from causym.formula.parsing import PLAIN_NAME
from causym.formula.tree import Formula, split_coefficient


def to_text(formula: Formula) -> str:
    op, args = formula.op, formula.args
    if op == "number":
        return _number(formula.value)
    if op == "variable":
        plain = re.fullmatch(PLAIN_NAME, formula.name) and formula.name != "pi"
        return formula.name if plain else "`" + formula.name.replace("`", "``") + "`"
    if op == "add":
        return join_terms(formula, to_text)
    if op in ("mul", "inv"):
        return _product(formula)
    if op == "pow":
        return "^".join(f"({to_text(arg)})" if is_compound(arg) else to_text(arg) for arg in args)
    return f"{op}({', '.join(map(to_text, args))})"


def join_terms(total: Formula, write: Callable[[Formula], str]) -> str:
    """The terms of a sum, with `a + -b` written `a - b`."""
    first, *rest = map(write, total.args)
    return first + "".join(f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in rest)


def is_compound(formula: Formula) -> bool:
    """Whether the formula needs brackets as the base of a power."""
    return formula.op in ("add", "mul", "inv", "pow") or formula.value < 0


def _number(value: float) -> str:
    if abs(value) >= 1e6 and float(short := f"{value:.3g}") == value:
        return short
    return repr(value).removesuffix(".0")


def _product(product: Formula) -> str:
    coefficient, factors = split_coefficient(product)
    text = _number(abs(coefficient))
    for factor in factors:
        operand = factor.args[0] if factor.op == "inv" else factor
        bracketed = is_compound(operand) and operand.op != "pow"
        text += "/" if factor.op == "inv" else "*"
        text += f"({to_text(operand)})" if bracketed else to_text(operand)
    return ("-" if coefficient < 0 else "") + text.removeprefix("1*")
