"""What a formula costs to write down."""

from collections.abc import Mapping

from causym.formula.tree import Formula


def complexity(formula: Formula, costs: Mapping[str, float]) -> float:
    """The summed cost of the formula's symbols. A symbol that `costs` does not list costs 1."""
    return sum([costs.get(symbol, 1.0) for symbol in symbols(formula)])


def symbols(formula: Formula) -> list[str]:
    """The symbols of the formula as a tree of unary and binary operators, in no particular order.

    They are "number", "variable", `+ - * /`, "neg", "square" and the names of functions.
    """
    found: list[str] = []
    pending = [formula]
    for node in pending:
        op, args = node.op, node.args
        if op == "add":
            operands = [Formula("mul", arg.args[1:]) if _is_negation(arg) else arg for arg in args]
            found += _joints(len(args), sum(map(_is_negation, args)), "+", "-", "neg")
            pending += operands
        elif _is_negation(node):
            found.append("neg")
            pending.append(Formula("mul", args[1:]))
        elif op == "mul":
            found += _joints(len(args), [arg.op for arg in args].count("inv"), "*", "/", "inv")
            pending += [arg.args[0] if arg.op == "inv" else arg for arg in args]
        elif op == "pow" and args[1].value == 2:
            found.append("square")
            pending.append(args[0])
        else:
            found.append(op)
            pending += args
    return found


def _is_negation(formula: Formula) -> bool:
    return formula.op == "mul" and formula.args[0].value == -1


def _joints(count: int, inverted: int, plain: str, opposite: str, unary: str) -> list[str]:
    """The operators of a chain. It starts with an operand that is not inverted, if there is one."""
    if inverted == count:
        return [unary] + [opposite] * (count - 1)
    return [plain] * (count - 1 - inverted) + [opposite] * inverted
