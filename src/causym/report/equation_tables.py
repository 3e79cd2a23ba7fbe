"""True equations beside those found."""

import textwrap

from causym.bench.grids import Figure
from causym.bench.records import Row
from causym.formula import Formula
from causym.formula.latex import name_to_latex
from causym.report.results import Results, found_formula, score, typical
from causym.report.typeset import Line, Math, Table, equation_lines, side_by_side
from causym.scm.written import written_model


def equations(figure: Figure, results: Results) -> Table:
    """A group for each true equation, then one for each true root that a method gave an equation."""
    truth = written_model(figure.dataset.settings)
    groups = []
    for node in (*truth.equations, *truth.roots):
        lines: list[Line] = []
        for method, cell in zip(figure.methods, figure.cells, strict=True):
            rows = results.rows[cell]
            if node in truth.equations:
                right = sum(score(row, "recovered", node) == 1 for row in rows)
            elif node in typical(rows).get("equations", ()):
                right = sum("equations" in row and node not in row["equations"] for row in rows)
            else:
                continue
            lines += side_by_side([method.label], _found(typical(rows), node), [f"{right} of {len(rows)}"])
        if lines:
            true = truth.equations.get(node)
            first = (
                equation_lines(node, true)
                if isinstance(true, Formula)
                else [Math(name_to_latex(node), "is a root")]
            )
            groups.append(side_by_side(first, *zip(*lines, strict=True)))
    return Table([("True equation", "Method", "Equation found", "True form")], groups, results.equations)


def _found(row: Row, node: str) -> list[str | Math]:
    if "equations" not in row:
        return [f"none: {row['status']}"]
    if node not in row["equations"]:
        return ["none: taken for a root"]
    if (formula := found_formula(row, node)) is None:
        return [textwrap.shorten(f"no formula: {row['equations'][node]}", 70, placeholder=" ...")]
    *lines, last = equation_lines(node, formula)
    return [*lines, Math(last.latex, "(set aside: closes a cycle)" * (node in row["set_aside"]))]
