"""Making a simplified formula shorter and easier to read."""

import math
from collections import defaultdict

from causym.formula.simplify import as_power, power
from causym.formula.tree import Formula, add, apply, multiply, number, operands, split_coefficient

_SAME = 1e-10


def factor(formula: Formula) -> Formula:
    """The formula with shared factors and coefficients written once, and with one denominator a term."""
    return formula.rewrite(_factor_sum).rewrite(_group_powers)


def _factor_sum(total: Formula) -> Formula:
    if total.op != "add":
        return total
    terms = [split_coefficient(term) for term in total.args]
    options = [total]
    for shared in dict.fromkeys(part for _, factors in terms for part in factors):
        holders = [index for index, (_, factors) in enumerate(terms) if shared in factors]
        options.append(_pull_out(total, holders, shared))
    for scale, _ in terms:
        holders = [i for i, (other, _) in enumerate(terms) if math.isclose(abs(other), abs(scale), rel_tol=_SAME)]
        if abs(scale) != 1 and len(holders) > 1:
            options.append(_pull_out(total, holders, number(abs(scale))))
    best = min(options, key=lambda option: option.size)
    if best is not total:
        return _factor_sum(best)
    # `a - b` reads better than `-b + a`.
    first = next((index for index, (scale, _) in enumerate(terms) if scale > 0), 0)
    return add(total.args[first], *total.args[:first], *total.args[first + 1 :])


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
    bracket = _factor_sum(add(*inner))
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
