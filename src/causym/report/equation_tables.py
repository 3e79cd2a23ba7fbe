"""True equations beside those found: as a typeset figure, and as a LaTeX table."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from causym.bench.plan import Figure
from causym.bench.records import Row
from causym.formula import Formula
from causym.formula.latex import name_to_latex
from causym.formula.tree import add, operands
from causym.report.graph_figures import draw_graph, extent, layered
from causym.report.results import Results, found_formula, score
from causym.report.style import plain
from causym.scm.written import written_model

HEADINGS = ("True equation", "Method", "Equation found", "True form")
MAX_DRAWN_LINES = 120
_LINE_LENGTH = 115  # characters of LaTeX
_MAX_LINES = 4
_LATEX_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}"}
    | {"\n": " "}
)


class Entry(NamedTuple):
    """One line of a table: mathematics or text in each column."""

    true: str = ""
    method: str = ""
    found: str = ""
    remark: str = ""
    recovered: str = ""


def equations(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    groups = _groups(figure, results)
    lines, breaks = [list(HEADINGS)], [0, 1]
    for group in groups:
        if len(lines) > MAX_DRAWN_LINES:
            lines.append(["", "", "The CSV and LaTeX tables have the other columns.", ""])
            break
        lines += [_cells(entry, plain) for entry in group]
        breaks.append(len(lines))

    # Everything is placed in inches, from the top left corner.
    inches, pitch, left = canvas.dpi_scale_trans, 0.33, 0.0
    height = pitch * len(lines)
    if figure.with_graph:
        truth = written_model(figure.dataset.settings).graph
        layout = layered(truth)
        left, graph_height = extent(layout)
        height = max(height, graph_height)
        canvas.set_size_inches(left, height)
        draw_graph(canvas.add_axes((0, 0, 1, 1)), truth, truth, layout)
    top, right = (height + pitch * len(lines)) / 2, left
    for column in zip(*lines, strict=True):
        texts = [
            canvas.text(right + 0.1, top - (row + 0.62) * pitch, text, transform=inches)
            for row, text in enumerate(column)
        ]
        texts[0].set_fontweight("bold")
        right += max(text.get_window_extent().width for text in texts) / canvas.dpi + 0.35
    for row in breaks:
        level = top - row * pitch
        canvas.add_artist(Line2D([left, right], [level, level], transform=inches, color="#888888", lw=0.6))
    return results.equations


def latex_table(figure: Figure, results: Results, caption: str) -> str:
    def text(words: str) -> str:
        return words.translate(_LATEX_ESCAPES)

    lines = [r"% Needs the amsmath and booktabs packages.", r"\begin{table}", r"\centering\scriptsize"]
    lines += [r"\begin{tabular}{llll}", r"\toprule", " & ".join(HEADINGS) + r" \\"]
    for group in _groups(figure, results):
        lines += [r"\midrule", *(" & ".join(_cells(entry, text)) + r" \\" for entry in group)]
    lines += [r"\bottomrule", r"\end{tabular}", rf"\caption{{{text(caption)}}}", r"\end{table}", ""]
    return "\n".join(lines)


def _cells(entry: Entry, text: Callable[[str], str]) -> list[str]:
    true, found = (f"${latex}$" if latex else "" for latex in (entry.true, entry.found))
    return [true, text(entry.method), f"{found} {text(entry.remark)}".strip(), entry.recovered]


def _groups(figure: Figure, results: Results) -> list[list[Entry]]:
    """The lines of each true equation, then those of each true root that a method gave an equation."""
    truth = written_model(figure.dataset.settings)
    cells = [
        (method.label, results.rows[cell]) for method, cell in zip(figure.methods, figure.cells, strict=True)
    ]
    groups = []
    for node in (*truth.equations, *truth.roots):
        group = []
        for label, rows in cells:
            if node in truth.equations:
                right = sum(score(row, "recovered", node) == 1 for row in rows)
            elif node in rows[0].get("equations", ()):
                right = sum("equations" in row and node not in row["equations"] for row in rows)
            else:
                continue
            found = found_formula(rows[0], node)
            first, *rest = _wrapped(node, found) if found else [""]
            group.append(Entry("", label, first, _remark(rows[0], node), f"{right} of {len(rows)}"))
            group += [Entry(found=line) for line in rest]
        if group:
            true = truth.equations.get(node)
            root = [name_to_latex(node) + r"\ \mathrm{is\ a\ root}"]
            lines = _wrapped(node, true) if isinstance(true, Formula) else root
            group += [Entry()] * (len(lines) - len(group))
            lines += [""] * (len(group) - len(lines))
            groups.append([entry._replace(true=line) for entry, line in zip(group, lines, strict=True)])
    return groups


def _remark(row: Row, node: str) -> str:
    if "equations" not in row:
        return f"none: {row['status']}"
    if node not in row["equations"]:
        return "none: taken for a root"
    if node in row["black_boxes"]:
        return textwrap.shorten(f"no formula: {row['equations'][node]}", 70, placeholder=" ...")
    return "(set aside: closes a cycle)" * (node in row["set_aside"])


def _wrapped(node: str, formula: Formula) -> list[str]:
    """The equation in a few lines of LaTeX, broken between terms."""
    chunks: list[list[Formula]] = [[]]
    for term in operands(formula, "add"):
        if chunks[-1] and len(add(*chunks[-1], term).to_latex()) > _LINE_LENGTH:
            chunks.append([])
        chunks[-1].append(term)
    first, *rest = (add(*chunk).to_latex() for chunk in chunks[:_MAX_LINES])
    lines = [f"{name_to_latex(node)} = {first}"]
    lines += [r"\qquad " + (line if line.startswith("-") else f"+ {line}") for line in rest]
    if len(chunks) > _MAX_LINES:
        lines[-1] += r" + \cdots"
    return lines
