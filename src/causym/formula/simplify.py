"""Rewriting a formula as a sum of products, with like parts merged and no redundant constants.

The result equals the formula wherever both are defined.
"""

import math
from collections.abc import Container, Iterable

import numpy as np

from causym.formula.evaluation import values
from causym.formula.tree import Formula, add, apply, multiply, number, operands, split_coefficient

_ODD = ("sin", "tan", "sinh", "tanh")
_EVEN = ("cos", "cosh", "abs")


def simplify(formula: Formula, positive: Container[str] = ()) -> Formula:
    """The simplified formula, for `positive` variables that are never negative.

    Raises `ArithmeticError` or `ValueError` if a constant part is undefined.
    """
    return _sum([_simplify(formula, positive)])


def _simplify(formula: Formula, positive: Container[str]) -> Formula:
    op = formula.op
    if not formula.args:
        return formula
    args = [_simplify(arg, positive) for arg in formula.args]
    if op == "add":
        return _sum(args)
    if op == "mul":
        return _product((arg, 1.0) for arg in args)
    if args[0].op == "add":
        args[0] = _complete_squares(args[0])
    node = Formula(op, tuple(args))
    if all(arg.op == "number" for arg in args):
        with np.errstate(all="ignore"):
            return number(values(node, {}))
    base, exponent = as_power(node)
    if base is not node:
        return _product(_root(base, exponent, positive) if exponent % 1 else [(base, exponent)])
    if op == "pow":
        return _exponential(_product([(args[1], 1), (_simplify(apply("log", args[0]), positive), 1)]))
    if op != "exp" and _is_weighted_sum(args[0]):
        node = Formula(op, (_sum(args),))
        args = list(node.args)
    if op == "exp":
        return _exponential(_sum(args) if _is_weighted_sum(args[0]) else args[0])
    if op == "log" and args[0].op == "exp":
        return args[0].args[0]
    return _symmetric(op, args[0]) if op in _ODD or op in _EVEN else node


def _complete_squares(total: Formula) -> Formula:
    """`u^2 + b*u` as `(u + b/2)^2 - b^2/4`, and `u^2 + 2*u*v + v^2` as `(u + v)^2`.

    These are shorter, and interval arithmetic can see that they stay positive.
    """
    terms = {factors: scale for scale, factors in map(split_coefficient, total.args)}
    for square, scale in terms.items():
        base, exponent = as_power(square[0]) if len(square) == 1 else (total, 0.0)
        if exponent != 2 or base.op == "add":
            continue
        crossed = [key for key in terms if key is not square and any(as_power(f)[0] == base for f in key)]
        if len(crossed) != 1 or base not in crossed[0]:
            continue
        rest = [factor for factor in crossed[0] if factor != base]
        half = terms[crossed[0]] / (2 * scale)
        corner = split_coefficient(_product((factor, 2) for factor in rest))[1]
        left = terms.get(corner, 0.0) - scale * half * half
        cancels = abs(left) < 1e-9 * abs(scale * half * half)
        if cancels or (not rest and () in terms):
            parts = [
                multiply(number(c), *key) for key, c in terms.items() if key not in (square, *crossed, corner)
            ]
            parts += [scale * (base + multiply(number(half), *rest)) ** 2, number(0 if cancels else left)]
            return _complete_squares(done) if (done := _sum(parts)).op == "add" else done
    return total


def _root(base: Formula, exponent: float, positive: Container[str]) -> list[tuple[Formula, float]]:
    """A fractional power as (base, exponent) pairs, with the factors known to be positive taken apart."""
    apart, together = [], []
    for factor in operands(base, "mul"):
        inner, inner_exponent = as_power(factor)
        if inner.op == "variable" and inner.name in positive:
            apart.append((inner, inner_exponent * exponent))
        else:
            together.append(factor)
    return [*apart, (multiply(*together), exponent)]


def _is_weighted_sum(formula: Formula) -> bool:
    """Whether the formula is a number times a sum of several terms that vary."""
    factors = split_coefficient(formula)[1]
    return len(factors) == 1 and factors[0].op == "add" and sum(t.op != "number" for t in factors[0].args) > 1


def skeleton(formula: Formula) -> str:
    """A key that is equal for formulas that differ only in numbers other than whole and half exponents."""
    if not formula.args:
        return formula.name
    if formula.op == "pow" and formula.args[1].op == "number" and formula.args[1].value % 0.5 == 0:
        return f"{skeleton(formula.args[0])}^{formula.args[1].value}"
    return f"{formula.op}({','.join([skeleton(arg) for arg in formula.args])})"


def as_power(factor: Formula) -> tuple[Formula, float]:
    """The base and the numeric exponent of a factor."""
    if factor.op == "inv":
        base, exponent = as_power(factor.args[0])
        return base, -exponent
    if factor.op == "sqrt":
        return factor.args[0], 0.5
    if factor.op == "pow" and factor.args[1].op == "number":
        return factor.args[0], factor.args[1].value
    return factor, 1.0


def power(base: Formula, exponent: float) -> Formula:
    """The cheapest spelling of a power."""
    if exponent < 0 and exponent % 0.5 == 0:
        return apply("inv", power(base, -exponent))
    if exponent == 0.5:
        return apply("sqrt", base)
    return base if exponent == 1 else base**exponent


def _order(factor: Formula) -> tuple[bool, bool, str]:
    base = as_power(factor)[0]
    return factor.op == "inv", bool(base.args), skeleton(base)


def _sum(terms: Iterable[Formula]) -> Formula:
    totals: dict[tuple[Formula, ...], float] = {}
    tied = []
    for term in terms:
        for scale, factors in map(split_coefficient, operands(term, "add")):
            if len(factors) == 1 and factors[0].op == "add":
                tied.append((scale, factors[0]))
            else:
                totals[factors] = totals.get(factors, 0.0) + scale
    for scale, total in tied:
        parts = [split_coefficient(part) for part in total.args]
        # A number times a sum is multiplied out, unless the sum makes new terms share one coefficient.
        if abs(scale) != 1 and all(inner and abs(c) == 1 and inner not in totals for c, inner in parts):
            parts = [(1.0, (total,))]
        for coefficient, inner in parts:
            totals[inner] = totals.get(inner, 0.0) + scale * coefficient
    ordered = sorted(totals, key=lambda factors: (not factors, [skeleton(factor) for factor in factors]))
    return add(*[multiply(number(totals[factors]), *factors) for factors in ordered if totals[factors]])


def _product(powers: Iterable[tuple[Formula, float]]) -> Formula:
    coefficient = 1.0
    exponents: dict[Formula, float] = {}
    growth: list[Formula] = []
    pending = list(powers)
    while pending:
        base, exponent = pending.pop()
        inner, inner_exponent = as_power(base)
        whole = exponent % 1 == 0
        if base.op == "number":
            coefficient *= math.pow(base.value, exponent)
        elif base.op == "mul" and whole:
            pending += [(factor, exponent) for factor in base.args]
        elif base.op == "mul" and abs(scale := split_coefficient(base)[0]) != 1:
            rest = multiply(number(math.copysign(1, scale)), *base.args[1:])
            pending += [(number(abs(scale)), exponent), (rest, exponent)]
        elif inner is not base and (whole or inner_exponent % 2):
            pending.append((inner, inner_exponent * exponent))
        elif base.op == "add" and whole and (shared := _shared_powers(base)):
            divisors = [(name, -least) for name, least in shared]
            pending += [(name, least * exponent) for name, least in shared]
            pending.append((_sum(_product([(term, 1), *divisors]) for term in base.args), exponent))
        elif base.op == "exp":
            growth.append(base.args[0] if exponent == 1 else _product([(base.args[0] * exponent, 1)]))
        else:
            exponents[base] = exponents.get(base, 0.0) + exponent
    factors = []
    for base, exponent in exponents.items():
        if base.op == "add" and abs(coefficient) != 1:
            scale, base = _monic(base, signed=exponent % 1 == 0)
            coefficient *= math.pow(scale, exponent)
        if exponent:
            factors.append(power(base, exponent))
    if growth:
        factors += operands(
            apply("exp", growth[0]) if len(growth) == 1 else _exponential(_sum(growth)), "mul"
        )
    return multiply(number(coefficient), *sorted(factors, key=_order)) if coefficient else number(0)


def _shared_powers(total: Formula) -> list[tuple[Formula, float]]:
    """The positive powers of variables that divide every term of a sum."""
    if total.args[-1].op == "number":
        return []
    powers = [dict(map(as_power, operands(term, "mul"))) for term in total.args]
    lowest = (
        (base, min(term.get(base, 0) for term in powers)) for base in powers[0] if base.op == "variable"
    )
    return [(base, least) for base, least in lowest if least > 0]


def _monic(total: Formula, signed: bool) -> tuple[float, Formula]:
    """A scale, and the sum divided by it, so that one of its terms needs no coefficient."""
    terms = [split_coefficient(term) for term in total.args]
    if any(factors and abs(scale) == 1 for scale, factors in terms):
        return 1.0, total
    lead = max(terms, key=lambda term: sum(abs(as_power(factor)[1]) for factor in term[1]))[0]
    lead = lead if signed else abs(lead)
    return lead, add(*[multiply(number(scale / lead), *factors) for scale, factors in terms])


def _exponential(argument: Formula) -> Formula:
    """`exp`, with its logarithms taken out as powers and a moderate constant as a coefficient."""
    outside, inside = [], []
    for term in operands(argument, "add"):
        scale, factors = split_coefficient(term)
        if not factors and abs(scale) < 100:
            outside.append((number(math.exp(scale)), 1.0))
        elif len(factors) == 1 and factors[0].op == "log":
            outside.append((factors[0].args[0], scale))
        else:
            inside.append(term)
    if inside:
        outside.append((apply("exp", add(*inside)), 1.0))
    return _product(outside)


def _symmetric(op: str, argument: Formula) -> Formula:
    """An odd or even function with a positive leading coefficient and, for a wave, the smallest phase."""
    sign = 1
    if split_coefficient(operands(argument, "add")[0])[0] < 0:
        argument = _sum([-argument]) if argument.op == "add" else -argument
        sign = -1 if op in _ODD else 1
    if op in ("sin", "cos") and argument.op == "add" and argument.args[-1].op == "number":
        turns = round(argument.args[-1].value / (math.pi / 2))
        phase = argument.args[-1].value - turns * (math.pi / 2)
        argument = add(*argument.args[:-1], *([number(phase)] if abs(phase) > 1e-14 else []))
        turns += op == "cos"
        op, sign = "cos" if turns % 2 else "sin", -sign if turns % 4 > 1 else sign
    return apply(op, argument) if sign == 1 else -apply(op, argument)
