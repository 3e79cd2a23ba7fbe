"""Handing a formula to sympy."""

import sympy

from causym.formula.functions import LOG_FLOOR
from causym.formula.tree import Formula


def _safe_pow(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    undefined = (base < 0) & sympy.Ne(sympy.Mod(exponent, 1), 0)
    return sympy.Piecewise((0, undefined), (base**exponent, True))


def _round_half_even(x: sympy.Expr) -> sympy.Expr:
    half = sympy.Rational(1, 2)
    return sympy.floor(x + half) - sympy.Piecewise((1, sympy.Eq(sympy.Mod(x, 2), half)), (0, True))


# The functions that sympy lacks, or knows by another name.
_SPECIAL = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "inv": lambda x: 1 / x,
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "round": _round_half_even,
    "safe_sqrt": lambda x: sympy.sqrt(sympy.Max(x, 0)),
    "safe_log": lambda x: sympy.log(sympy.Max(x, LOG_FLOOR)),
    "safe_pow": _safe_pow,
}


def to_sympy(formula: Formula) -> sympy.Expr:
    if formula.op == "number":
        whole = formula.value.is_integer() and abs(formula.value) < 1e15
        return sympy.Integer(int(formula.value)) if whole else sympy.Float(formula.value)
    if formula.op == "variable":
        return sympy.Symbol(formula.name)
    function = _SPECIAL.get(formula.op) or getattr(sympy, formula.op)
    return function(*map(to_sympy, formula.args))
