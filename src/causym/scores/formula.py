"""Whether two formulas are the same equation.

Each is multiplied out into a ratio of polynomials over atoms: variables, and functions that no identity
takes apart. Atoms and exponents that agree within the tolerance are given the same identity.
"""

import math
from collections import defaultdict
from functools import reduce
from typing import NamedTuple

from causym.formula import Formula
from causym.formula.tree import apply, number

Monomial = tuple[tuple[int, float], ...]  # (atom, exponent) pairs, sorted
Polynomial = dict[Monomial, float]

_MAX_PRODUCTS = 200_000
_ROUNDING = 1e-12
_EXPONENTIAL = {"exp", "sinh", "cosh", "tanh"}


class _Ratio(NamedTuple):
    above: Polynomial
    below: Polynomial


def same_form(found: Formula, truth: Formula, rtol: float = 1e-3) -> bool:
    """Whether the formulas are one equation, up to rewriting and to a relative `rtol` in each constant.

    Rewriting covers the algebra of sums, products and quotients, the laws of powers, `exp` and `log`, the
    definitions of `tan` and the hyperbolic functions, and symmetry and phase. A surplus term counts
    however small it is.
    """
    if _same_tree(found, truth, rtol):
        return True
    used = [{node.op for node in formula.walk()} & _EXPONENTIAL for formula in (found, truth)]
    if used[0] != used[1]:
        found, truth = found.rewrite(_through_exp), truth.rewrite(_through_exp)
    algebra = _Algebra(rtol)
    try:
        return algebra.equal(algebra.expand(truth), algebra.expand(found))
    except (ArithmeticError, ValueError):  # too large to multiply out, or undefined everywhere
        return False


def _same_tree(a: Formula, b: Formula, rtol: float) -> bool:
    return (
        (a.op, a.name, len(a.args)) == (b.op, b.name, len(b.args))
        and math.isclose(a.value, b.value, rel_tol=rtol)
        and all(_same_tree(x, y, rtol) for x, y in zip(a.args, b.args, strict=True))
    )


def _through_exp(node: Formula) -> Formula:
    if node.op not in ("sinh", "cosh", "tanh"):
        return node
    up, down = apply("exp", node.args[0]), apply("exp", -node.args[0])
    return {"sinh": (up - down) / 2, "cosh": (up + down) / 2, "tanh": (up - down) / (up + down)}[node.op]


def _term(coefficient: float, monomial: Monomial = ()) -> _Ratio:
    return _Ratio({monomial: coefficient} if coefficient else {}, {(): 1.0})


def _constant(ratio: _Ratio) -> float | None:
    if set(ratio.above) <= {()} and set(ratio.below) == {()}:
        return ratio.above.get((), 0.0) / ratio.below[()]
    return None


def _collect(terms: list[tuple[Monomial, float]]) -> Polynomial:
    """Like terms summed, without those that cancel."""
    groups = defaultdict(list)
    for monomial, coefficient in terms:
        groups[monomial].append(coefficient)
    return {
        key: sum(group) for key, group in groups.items() if abs(sum(group)) > _ROUNDING * max(map(abs, group))
    }


def _lead(polynomial: Polynomial) -> float:
    return polynomial[max(polynomial)]


def _scaled(polynomial: Polynomial, factor: float) -> Polynomial:
    return {monomial: coefficient * factor for monomial, coefficient in polynomial.items()}


class _Algebra:
    """Arithmetic on ratios, with the atoms and exponents met so far."""

    def __init__(self, rtol: float) -> None:
        self.rtol = max(rtol, _ROUNDING)
        self.atoms: list[tuple[str, _Ratio | None]] = []
        self.exponents: list[float] = []
        self.products = 0

    def equal(self, a: _Ratio, b: _Ratio) -> bool:
        if self.close(a.below, b.below) and self.close(a.above, b.above):
            return True
        return self.close(self.times(a.above, b.below), self.times(b.above, a.below))

    def close(self, a: Polynomial, b: Polynomial) -> bool:
        return a.keys() == b.keys() and all(math.isclose(a[key], b[key], rel_tol=self.rtol) for key in a)

    def exponent(self, value: float) -> float:
        """The whole number, or the exponent met before, that `value` is close to."""
        for known in (round(abs(value)), *self.exponents):
            if math.isclose(abs(value), known, rel_tol=self.rtol):
                return math.copysign(known, value)
        self.exponents.append(abs(value))
        return value

    def atom(self, kind: str, argument: _Ratio | None = None, exponent: float = 1.0) -> _Ratio:
        """A variable (with no argument) or a function, to a power."""
        for index, (known_kind, known) in enumerate(self.atoms):
            if known_kind == kind and (
                self.equal(known, argument) if known and argument else known is argument
            ):
                return _term(1.0, ((index, self.exponent(exponent)),))
        self.atoms.append((kind, argument))
        return _term(1.0, ((len(self.atoms) - 1, self.exponent(exponent)),))

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self.products += len(a) * len(b)
        if self.products > _MAX_PRODUCTS:
            raise OverflowError
        return _collect([(self.merge(m, n), c * d) for m, c in a.items() for n, d in b.items()])

    def merge(self, a: Monomial, b: Monomial) -> Monomial:
        powers = dict(a)
        for atom, exponent in b:
            powers[atom] = self.exponent(powers[atom] + exponent) if atom in powers else exponent
        return tuple(sorted(pair for pair in powers.items() if pair[1]))

    def product(self, *factors: _Ratio) -> _Ratio:
        return reduce(
            lambda a, b: _Ratio(self.times(a.above, b.above), self.times(a.below, b.below)), factors, _term(1)
        )

    def sum(self, *terms: _Ratio) -> _Ratio:
        total = _Ratio(
            _collect([pair for t in terms if t.below == {(): 1} for pair in t.above.items()]), {(): 1}
        )
        for term in terms:
            if term.below != {(): 1}:
                parts = [
                    *self.times(total.above, term.below).items(),
                    *self.times(term.above, total.below).items(),
                ]
                total = _Ratio(_collect(parts), self.times(total.below, term.below))
        return total

    def inverse(self, ratio: _Ratio) -> _Ratio:
        lead = _lead(ratio.above)
        if len(ratio.above) > 1:
            return _Ratio(_scaled(ratio.below, 1 / lead), _scaled(ratio.above, 1 / lead))
        flipped = tuple((atom, -exponent) for atom, exponent in max(ratio.above))
        return _Ratio(self.times(ratio.below, {flipped: 1 / lead}), {(): 1.0})

    def expand(self, formula: Formula) -> _Ratio:
        op = formula.op.removeprefix("safe_")
        if op == "number":
            return _term(formula.value)
        if op == "variable":
            return self.atom(formula.name)
        args = [self.expand(arg) for arg in formula.args]
        known = [value for value in map(_constant, args) if value is not None]
        if len(known) == len(args):
            return _term(float(apply(formula.op, *map(number, known)).evaluate({})[0]))
        match op:
            case "add":
                return self.sum(*args)
            case "mul":
                return self.product(*args)
            case "inv":
                return self.inverse(args[0])
            case "sqrt":
                return self.power(args[0], 0.5)
            case "pow" if (exponent := _constant(args[1])) is not None:
                return self.power(args[0], self.exponent(exponent))
            case "pow":
                return self.exp(self.product(args[1], self.log(args[0])))
            case "exp":
                return self.exp(args[0])
            case "log":
                return self.log(args[0])
            case "sin" | "cos":
                return self.sine(args[0], quarters=int(op == "cos"))
            case "tan":
                return self.product(self.sine(args[0], 0), self.inverse(self.sine(args[0], 1)))
            case "abs":
                return self.absolute(args[0])
            case "sinh" | "tanh" | "cosh":
                sign = math.copysign(1, _lead(args[0].above))
                positive = self.atom(op, self.product(_term(sign), args[0]))
                return positive if op == "cosh" else self.product(_term(sign), positive)
        return self.atom(op, args[0])

    def absolute(self, ratio: _Ratio) -> _Ratio:
        lead = _lead(ratio.above)
        return self.product(_term(abs(lead)), self.atom("abs", self.product(_term(1 / lead), ratio)))

    def factors(self, ratio: _Ratio) -> tuple[float, list[tuple[_Ratio, float]]]:
        """A positive number and (base, exponent) pairs whose product is the ratio."""
        scale, pairs = 1.0, []
        for polynomial, side in ((ratio.above, 1), (ratio.below, -1)):
            lead = _lead(polynomial)
            scale *= abs(lead) ** side
            if len(polynomial) == 1 and lead > 0:
                pairs += [(_term(1, ((atom, 1),)), power * side) for atom, power in max(polynomial)]
            else:
                pairs.append((_Ratio(_scaled(polynomial, 1 / abs(lead)), {(): 1.0}), side))
        return scale, pairs

    def power(self, base: _Ratio, exponent: float) -> _Ratio:
        if exponent % 1 == 0:
            if abs(exponent) > _MAX_PRODUCTS:
                raise OverflowError
            return self.product(*[base if exponent > 0 else self.inverse(base)] * int(abs(exponent)))
        scale, pairs = self.factors(base)
        parts = [_term(scale**exponent)]
        for factor, power in pairs:
            total = self.exponent(power * exponent)
            if len(factor.above) > 1 or _lead(factor.above) < 0:
                parts += [self.power(factor, total // 1), self.atom("base", factor, total % 1)]
                continue
            ((atom, _),) = max(factor.above)
            if power % 2 == 0 and total % 2 and self.atoms[atom][0] != "exp":  # sqrt(x^2) is not x
                parts.append(self.atom("abs", factor, total))
            else:
                parts.append(_term(1, ((atom, total),)))
        return self.product(*parts)

    def exp(self, argument: _Ratio) -> _Ratio:
        parts = []
        for monomial, coefficient in argument.above.items():
            unit = _Ratio({monomial: 1.0}, argument.below)
            if _constant(unit) is not None:
                parts.append(_term(math.exp(coefficient)))
            elif inner := self.inside("log", unit):
                parts.append(self.power(inner, self.exponent(coefficient)))
            else:
                parts.append(self.atom("exp", unit, coefficient))
        return self.product(*parts)

    def log(self, argument: _Ratio) -> _Ratio:
        scale, pairs = self.factors(argument)
        logs = [
            self.product(_term(power), self.inside("exp", base) or self.atom("log", base))
            for base, power in pairs
        ]
        return self.sum(_term(0 if math.isclose(scale, 1, rel_tol=self.rtol) else math.log(scale)), *logs)

    def inside(self, kind: str, ratio: _Ratio) -> _Ratio | None:
        """The argument, if the ratio is exactly one atom of that kind."""
        for index, (known_kind, argument) in enumerate(self.atoms):
            if known_kind == kind and ratio == _term(1, ((index, 1),)):
                return argument
        return None

    def sine(self, angle: _Ratio, quarters: int) -> _Ratio:
        """sin(angle + quarters*pi/2), with a positive leading coefficient and the smallest phase."""
        if _lead(angle.above) < 0:
            angle, quarters = self.product(_term(-1), angle), 2 - quarters
        if set(angle.below) == {()}:
            phase = angle.above.get((), 0.0)
            turns = round(phase / (math.pi / 2))
            whole = math.isclose(phase, turns * math.pi / 2, rel_tol=self.rtol)
            angle = self.sum(angle, _term(-phase if whole else -turns * math.pi / 2))
            quarters += turns
        return self.product(
            _term(-1 if quarters % 4 > 1 else 1), self.atom("cos" if quarters % 2 else "sin", angle)
        )
