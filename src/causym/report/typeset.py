"""A table of words and mathematics, as a figure and as LaTeX."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from causym.formula import Formula
from causym.formula.latex import name_to_latex
from causym.formula.tree import add, operands
from causym.report.style import MUTED, plain

MAX_DRAWN_LINES = 150
_LINE_LENGTH = 115  # characters of LaTeX
_MAX_EQUATION_LINES = 4
_LATEX_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}"}
    | {"\n": " ", "*": "{*}"}
)


class Math(NamedTuple):
    """LaTeX that is ours, and words after it. A plain string in a table is words alone."""

    latex: str
    words: str = ""


Line = Sequence[str | Math]


@dataclass(frozen=True)
class Table:
    """Rules are drawn between `groups`. `values` is the same in tidy form, for the CSV file."""

    headings: Sequence[Line]
    groups: Sequence[Sequence[Line]]
    values: pd.DataFrame
    notes: Sequence[str] = ()
    pitch: float = 0.33  # inches from line to line


def draw_table(canvas: Canvas, table: Table, left: float = 0.0, height: float = 0.0) -> None:
    """To the right of `left` inches, and centred on `height`. The figure is saved cropped to its content."""
    lines, breaks, notes = [*table.headings], [0, len(table.headings)], [*table.notes]
    for group in table.groups:
        if len(lines) > MAX_DRAWN_LINES:
            notes.insert(0, "The CSV and LaTeX tables have the remaining lines.")
            break
        lines += group
        breaks.append(len(lines))

    inches = Affine2D().scale(*1 / canvas.get_size_inches()) + canvas.transFigure
    texts = [
        [canvas.text(0, 0, _cell(cell, plain), transform=inches, va="center") for cell in line]
        for line in lines
    ]
    for text in chain(*texts[: len(table.headings)]):
        text.set_fontweight("bold")
    sizes = np.array([[text.get_window_extent().size for text in line] for line in texts]) / canvas.dpi
    heights = np.maximum(sizes[:, :, 1].max(axis=1) + 0.08, table.pitch)  # a stacked fraction needs more
    lefts = left + np.cumsum([0, *(sizes[:, :, 0].max(axis=0) + 0.25)])
    tops = (height + heights.sum()) / 2 - np.cumsum([0, *heights])
    for row, line in enumerate(texts):
        for column, text in enumerate(line):
            text.set_position((lefts[column] + 0.08, tops[row] - heights[row] / 2))
    right = lefts[-1]
    for level in tops[breaks]:
        rule = Line2D([left, right], [level] * 2, transform=inches, color="#888888", lw=0.6, clip_on=False)
        canvas.add_artist(rule)
    if notes:
        words = plain("\n".join(textwrap.fill(note, int(14 * (right - left))) for note in notes))
        below = tops[-1] - 0.1
        canvas.text(left + 0.08, below, words, transform=inches, va="top", color=MUTED, fontsize="small")


def latex_table(table: Table, caption: str) -> str:
    def escaped(words: str) -> str:
        return words.translate(_LATEX_ESCAPES)

    def written(lines: Sequence[Line]) -> list[str]:
        return [" & ".join(_cell(cell, escaped) for cell in line) + r" \\" for line in lines]

    return "\n".join(
        [
            "% Needs the adjustbox, amsmath and booktabs packages.",
            r"\begin{table}",
            r"\centering",
            r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.8\textheight}",
            rf"\begin{{tabular}}{{{'l' * len(table.headings[0])}}}",
            r"\toprule",
            *written(table.headings),
            *(line for group in table.groups for line in (r"\midrule", *written(group))),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            rf"\caption{{{escaped(' '.join([caption, *table.notes]))}}}",
            r"\end{table}",
            "",
        ]
    )


def equation_lines(name: str, formula: Formula, digits: int = 4) -> list[Math]:
    """The equation in a few lines, broken between terms."""
    chunks: list[list[Formula]] = [[]]
    for term in operands(formula, "add"):
        if chunks[-1] and len(add(*chunks[-1], term).to_latex(digits)) > _LINE_LENGTH:
            chunks.append([])
        chunks[-1].append(term)
    first, *rest = (add(*chunk).to_latex(digits) for chunk in chunks[:_MAX_EQUATION_LINES])
    lines = [f"{name_to_latex(name)} = {first}"]
    lines += [r"\qquad " + (line if line.startswith("-") else f"+ {line}") for line in rest]
    if len(chunks) > _MAX_EQUATION_LINES:
        lines[-1] += r" + \cdots"
    return list(map(Math, lines))


def side_by_side(*columns: Sequence[str | Math]) -> list[Line]:
    """The lines of columns of unequal lengths."""
    return list(zip_longest(*columns, fillvalue=""))


def _cell(cell: str | Math, escape: Callable[[str], str]) -> str:
    return escape(cell) if isinstance(cell, str) else f"${cell.latex}$ {escape(cell.words)}".strip()
