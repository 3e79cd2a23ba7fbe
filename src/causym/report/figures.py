"""Drawing a figure of any kind, and saving it with the table behind it."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from causym.bench.plan import Figure, Plan
from causym.core.files import atomic_path, write_text
from causym.report import equation_tables, graph_figures, score_figures
from causym.report.captions import caption
from causym.report.results import Results
from causym.report.style import MUTED, plain, theme
from causym.report.tables import write_csv

_DRAW = {
    "graphs": graph_figures.graphs,
    "equations": equation_tables.equations,
    "graph_scores": score_figures.graph_scores,
    "node_errors": score_figures.node_errors,
    "distances": score_figures.distances,
    "speed": score_figures.speed,
}


def write_figure(plan: Plan, figure: Figure, paths: Mapping[str, str]) -> None:
    """`paths` has a file for png, pdf and csv, and for tex if the figure is a table of equations."""
    results = Results(plan, figure.cells)
    words = caption(figure)
    with theme():
        canvas = Canvas()
        FigureCanvasAgg(canvas)
        draw = _DRAW[figure.kind] if len(results.scores) else _nothing
        write_csv(draw(canvas, figure, results), Path(paths["csv"]))
        # With no date inside, the same results give the same file.
        for suffix, metadata in (
            ("png", {"Description": words}),
            ("pdf", {"Subject": words, "CreationDate": None}),
        ):
            with atomic_path(paths[suffix]) as scratch:
                canvas.savefig(scratch, dpi=160, bbox_inches="tight", metadata=metadata)
    if "tex" in paths:
        write_text(paths["tex"], equation_tables.latex_table(figure, results, words))


def _nothing(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    reason = next(iter(results.runs["reason"])) or "no method has a score"
    canvas.set_size_inches(8, 1.5)
    words = textwrap.fill(f"No results for {figure.dataset.label}: {reason}", 100)
    canvas.text(0.5, 0.5, plain(words), ha="center", va="center", color=MUTED)
    return results.summary
