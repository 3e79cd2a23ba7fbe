"""Making a simplified formula shorter and easier to read."""

import math
from collections import defaultdict
from collections.abc import Sequence

from causym.formula.simplify import as_power, power, simplify
from causym.formula.tree import Formula, add, apply, multiply, number, operands, split_coefficient


def factor(formula: Formula, rtol: float = 1e-12) -> Formula:
    """The formula with shared factors and coefficients written once, and with one denominator a term.

    Constants within `rtol` of each other are taken to be the same.
    """
    known: list[float] = []

    def unify(node: Formula) -> Formula:
        if node.op != "number" or node.value % 0.5 == 0:
            return node
        known.append(abs(node.value))
        first = next(value for value in known if math.isclose(value, known[-1], rel_tol=rtol))
        return number(math.copysign(first, node.value))

    return (
        formula.rewrite(unify)
        .rewrite(_factor_sum)
        .rewrite(_turn_sign)
        .rewrite(_as_powers)
        .rewrite(_group_powers)
    )


def _factor_sum(total: Formula, bracketed: bool = False) -> Formula:
    if total.op != "add":
        return total
    terms = [split_coefficient(term) for term in total.args]
    options = [total]
    for shared in dict.fromkeys(part for _, factors in terms for part in factors):
        holders = [index for index, (_, factors) in enumerate(terms) if shared in factors]
        options.append(_pull_out(total, holders, shared))
    for scale, _ in terms:
        holders = [i for i, (other, _) in enumerate(terms) if abs(other) == abs(scale)]
        if abs(scale) != 1 and len(holders) > 1:
            options.append(_pull_out(total, holders, number(abs(scale))))
    # A sum that is in brackets already loses nothing by a factoring of equal size.
    best = min(
        options, key=lambda option: (option.size, bracketed and (option is total or option.op == "add"))
    )
    if best is not total:
        return _factor_sum(best)
    return _positive_first(total.args)


def _positive_first(terms: Sequence[Formula]) -> Formula:
    """`a - b` reads better than `-b + a`."""
    first = next((index for index, term in enumerate(terms) if split_coefficient(term)[0] > 0), 0)
    return add(terms[first], *terms[:first], *terms[first + 1 :])


def _turn_sign(product: Formula) -> Formula:
    """`-a*(b - c)` as `a*(c - b)`, and `-log(a/b)` as `log(b/a)`."""
    scale, factors = split_coefficient(product)
    for index, part in enumerate(factors if scale < 0 else ()):
        base, exponent = as_power(part)
        if base.op == "add" and abs(exponent) == 1 and any(split_coefficient(t)[0] < 0 for t in base.args):
            turned = power(_positive_first([-term for term in base.args]), exponent)
        elif part.op == "log" and any(inner.op == "inv" for inner in operands(part.args[0], "mul")):
            turned = apply("log", simplify(1 / part.args[0]))
        else:
            continue
        return multiply(number(-scale), *factors[:index], turned, *factors[index + 1 :])
    return product


def _as_powers(node: Formula) -> Formula:
    """`exp(a*log(b))` as `b^a`."""
    factors = operands(node.args[0], "mul") if node.op == "exp" else ()
    for index, part in enumerate(factors):
        if part.op == "log":
            return part.args[0] ** multiply(*factors[:index], *factors[index + 1 :])
    return node


def _pull_out(total: Formula, holders: list[int], shared: Formula) -> Formula:
    """The sum with `shared` taken out of the terms at `holders`."""
    if len(holders) < 2:
        return total
    inner = []
    for index in holders:
        scale, factors = split_coefficient(total.args[index])
        rest = list(factors)
        if shared.op == "number":
            scale = math.copysign(1, scale)
        else:
            rest.remove(shared)
        inner.append(multiply(number(scale), *rest))
    others = [term for index, term in enumerate(total.args) if index not in holders]
    bracket = _factor_sum(add(*inner), bracketed=True)
    parts = (bracket, shared) if shared.op == "inv" else (shared, bracket)
    return add(multiply(*parts), *others)


def _group_powers(product: Formula) -> Formula:
    """`sqrt(a)/sqrt(b)` as `sqrt(a/b)`, and `a/b/c` as `a/(b*c)`."""
    if product.op != "mul":
        return product
    groups = defaultdict(list)
    for part in product.args:
        base, exponent = as_power(part)
        groups[abs(exponent)].append(part if abs(exponent) != 0.5 else power(base, 2 * exponent))
    roots = groups.pop(0.5, [])
    parts = [part for group in groups.values() for part in group]
    if roots and all(root.op == "inv" for root in roots):
        parts.append(power(multiply(*[root.args[0] for root in roots]), -0.5))
    elif roots:
        parts.append(power(_one_denominator(roots), 0.5))
    return _one_denominator(sorted(parts, key=lambda part: bool(as_power(part)[0].args)))


def _one_denominator(parts: list[Formula]) -> Formula:
    below = [inner for part in parts if part.op == "inv" for inner in operands(part.args[0], "mul")]
    above = multiply(*[part for part in parts if part.op != "inv"])
    return multiply(above, apply("inv", multiply(*below))) if below else above
