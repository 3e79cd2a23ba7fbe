"""Writing the signed powers of a candidate with a formula's ordinary operators."""

from causym.formula.intervals import Box, bounds
from causym.formula.tree import Formula, add, apply, number, operands


def spell_powers(formula: Formula, box: Box) -> Formula:
    """A formula that, on the box, equals `formula` with each `a^b` read as `sign(a) * |a|^b`.

    A power whose base cannot be negative on the box stays as it is.
    """

    def spell(node: Formula) -> Formula:
        if node.op != "pow":
            return node
        base, exponent = node.args
        low, high = bounds(base, box) or (-1.0, 1.0)
        if low >= 0:
            return node
        opposite = add(*[-term for term in operands(base, "add")])
        if high <= 0:
            return -(opposite**exponent)
        if exponent.op != "number":
            return base * apply("abs", base) ** (exponent - 1)
        if 0 < exponent.value < 1:  # the shorter spelling is undefined at zero
            return apply("safe_pow", base, exponent) - apply("safe_pow", opposite, exponent)
        return base * apply("abs", base) ** number(exponent.value - 1)

    return formula.rewrite(spell)
