"""A model's equations in LaTeX."""

from typing import TYPE_CHECKING

from causym.formula.latex import name_to_latex
from causym.formula.tree import apply, number, variable

if TYPE_CHECKING:
    from causym.scm.model import SCM


def model_to_latex(model: "SCM", digits: int) -> str:
    lines = []
    for column in model.order:
        noise = noise_to_latex(model, column, digits)
        formulas = [(name, formula.to_latex(digits)) for name, formula in model.formulas(column)]
        for name, mean in formulas or [(column, "")]:
            lines.append(f"{name_to_latex(name)} &= {' + '.join(filter(None, [mean, noise]))}")
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def noise_to_latex(model: "SCM", column: str, digits: int) -> str:
    """The column's noise term, if it has one. A hat marks the value of the column's equation."""
    if column not in model.noise:
        return ""
    name = name_to_latex(column)
    noise = rf"\varepsilon_{{{name}}}"
    if (spread := model.spreads.get(column)) is None:
        return noise
    size = (
        spread.formula + spread.growth * apply("abs", variable(column)) if spread.growth else spread.formula
    )
    written = size.to_latex(digits, {column: rf"\widehat{{{name}}}"})
    return rf"{noise}\,\max\left({written},\ {number(spread.floor).to_latex(digits)}\right)"
