"""The DASR paper's two measures of how much there is to read in an equation."""

from causym.formula import Formula
from causym.formula.complexity import complexity
from causym.formula.piecewise import Piecewise

# The token weights of Petersen et al. (2021); all others weigh 1. They have no general power: it gets 4.
_PETERSEN = {
    **dict.fromkeys(("/", "square", "inv", "abs"), 2),
    **dict.fromkeys(("sin", "cos"), 3),
    **dict.fromkeys(("exp", "log", "sqrt", "tan", "tanh", "pow", "safe_log", "safe_sqrt", "safe_pow"), 4),
    **dict.fromkeys(("sinh", "cosh", "gamma", "floor", "ceil", "round"), 4),
}
_LENGTH = {"square": 2, "inv": 2}  # x^2 and 1/x, written with binary operators as the paper does


def equation_complexity(equation: Formula | Piecewise) -> dict[str, int]:
    """`petersen` complexity and `length`, each summed over the pieces, whose conditions are not counted."""
    formulas = [formula for _, formula in equation.pieces] if isinstance(equation, Piecewise) else [equation]
    return {
        name: round(sum(complexity(formula, costs) for formula in formulas))
        for name, costs in (("petersen", _PETERSEN), ("length", _LENGTH))
    }
