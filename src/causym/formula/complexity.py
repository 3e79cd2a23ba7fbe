"""What a formula costs to write down."""

from collections.abc import Iterator, Mapping

from causym.formula.tree import Formula, split_coefficient


def complexity(formula: Formula, costs: Mapping[str, float]) -> float:
    """The summed cost of the formula's symbols. A symbol that `costs` does not list costs 1."""
    return sum(costs.get(symbol, 1.0) for symbol in symbols(formula))


def symbols(formula: Formula, signed: bool = True) -> Iterator[str]:
    """The symbols of the formula as a tree of unary and binary operators.

    They are "number", "variable", `+ - * /`, "neg", "square" and the names of functions. With `signed`
    off, a leading minus is left out, because the enclosing sum has spent a `-` on it.
    """
    if formula.op == "add":
        # The sum can start with any term that needs no "neg".
        negated = [split_coefficient(term)[0] == -1 and term.op == "mul" for term in formula.args]
        first = negated.index(False) if not all(negated) else 0
        for index, term in enumerate(formula.args):
            if index != first:
                yield "-" if negated[index] else "+"
            yield from symbols(term, signed=index == first)
    elif formula.op == "mul":
        yield from _product_symbols(formula, signed)
    elif formula.op == "pow" and formula.args[1].op == "number" and formula.args[1].value == 2:
        yield "square"
        yield from symbols(formula.args[0])
    else:
        yield formula.op
        for arg in formula.args:
            yield from symbols(arg)


def _product_symbols(product: Formula, signed: bool) -> Iterator[str]:
    coefficient, factors = split_coefficient(product)
    if coefficient != -1:
        factors = product.args
    elif signed:
        yield "neg"
    first = next((index for index, factor in enumerate(factors) if factor.op != "inv"), 0)
    for index, factor in enumerate(factors):
        divides = index != first and factor.op == "inv"
        if index != first:
            yield "/" if divides else "*"
        yield from symbols(factor.args[0] if divides else factor)
