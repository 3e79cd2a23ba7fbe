"""Small changes to a formula that need no look at the data."""

from collections.abc import Iterator

from causym.formula.factoring import factor
from causym.formula.intervals import bounds
from causym.formula.simplify import as_power, power
from causym.formula.tree import Formula, add, apply, multiply, number, operands, split_coefficient
from causym.regression.symbolic.sample import Sample

ALIKE = 0.03  # constants this close may be one constant, fitted twice
_NUDGE = 1 + 1e-6  # makes a structural number free without changing the fit
_RELATIVES = (("sin", "tanh"), ("sinh", "tan"), ("cos", "cosh"), ("log", "sqrt"), ("exp", "cosh", "sinh"))


def edits(formula: Formula, sample: Sample) -> Iterator[Formula]:
    """The formula factored, and the formula with one node changed."""
    yield from dict.fromkeys([factor(formula), factor(formula, ALIKE)])
    yield from _changed(formula, sample)


def _changed(node: Formula, sample: Sample) -> Iterator[Formula]:
    yield from _variants(node, sample)
    for index, arg in enumerate(node.args):
        if arg.op == "number":
            continue
        variants = list(_changed(arg, sample))
        if node.op not in ("add", "mul"):
            variants.append(_loosened(arg, sample))
        for variant in variants:
            yield apply(node.op, *node.args[:index], variant, *node.args[index + 1 :])


def _variants(node: Formula, sample: Sample) -> Iterator[Formula]:
    op, args = node.op, node.args
    if op == "add":
        for index, term in enumerate(args):
            if term.variables:
                yield add(*args[:index], *args[index + 1 :])
        return
    if op == "mul":
        yield from _regrouped(node)
        return
    base, exponent = as_power(node)
    if exponent % 0.5 == 0 and op not in ("exp", "number") and (bounds(base, sample.box) or (-1,))[0] >= 0:
        yield base ** (exponent * _NUDGE)
    if len(args) == 1 and op != "inv":
        yield args[0]
    for group in _RELATIVES:
        if op in group:
            yield from (apply(other, *args) for other in group if other != op)


def _regrouped(product: Formula) -> Iterator[Formula]:
    """A sum among the factors is multiplied out, or divided by one of its coefficients."""
    for index, part in enumerate(product.args):
        total, exponent = as_power(part)
        if total.op != "add":
            continue
        rest = multiply(*product.args[:index], *product.args[index + 1 :])
        if exponent == 1:
            yield add(*[rest * term for term in total.args])
        if product.args[0].op == "number" and abs(exponent) <= 4:
            terms = [split_coefficient(term) for term in total.args]
            for lead in sorted({abs(scale) for scale, factors in terms if factors} - {1}):
                divided = add(*[multiply(number(scale / lead), *factors) for scale, factors in terms])
                if 1e-50 < lead < 1e50:
                    yield rest * lead**exponent * power(divided, exponent)


def _loosened(argument: Formula, sample: Sample) -> Formula:
    """The argument with a free coefficient on each term, and a free offset."""
    terms = [_NUDGE * term for term in operands(argument, "add")]
    if all(term.variables for term in terms):
        low, high = bounds(argument, sample.box) or (0.0, 1.0)
        terms.append(number(1e-6 * (high - low)))
    return add(*terms)
