"""Drawing a figure of any kind, and saving it with the table behind it."""

import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from causym.bench.clinical.tasks import TaskFigure
from causym.bench.grids import Figure
from causym.bench.plan import Plan
from causym.core.files import atomic_path, write_text
from causym.report import equation_tables, graph_figures, score_figures
from causym.report.captions import caption
from causym.report.clinical import encryption_tables, plots, task_tables
from causym.report.clinical.results import TaskResults
from causym.report.results import Results
from causym.report.spreadsheet import write_csv
from causym.report.style import MUTED, plain, theme
from causym.report.typeset import Table, draw_table, latex_table
from causym.scm.written import written_model

_PLOTS: Mapping[str, Callable[[Canvas, Any, Any], pd.DataFrame]] = {
    "graphs": graph_figures.graphs,
    "graph_scores": score_figures.graph_scores,
    "node_errors": score_figures.node_errors,
    "distances": score_figures.distances,
    "overview": score_figures.overview,
    "trade_off": plots.trade_off,
    "agreement": plots.agreement,
}
_TABLES: Mapping[str, Callable[[Any, Any], Table]] = {
    "equations": equation_tables.equations,
    "known_equations": task_tables.known_equations,
    "found_equations": task_tables.found_equations,
    "scores": task_tables.scores,
    "encryption_cost": encryption_tables.cost,
    "encryption_precision": encryption_tables.precision,
}


def write_figure(plan: Plan, figure: Figure | TaskFigure, paths: Mapping[str, str]) -> None:
    """`paths` has a file for png, pdf and csv, and for tex if the figure is a table."""
    cells = Results(plan, figure.cells)
    results = TaskResults(plan, figure.grid, figure.task) if isinstance(figure, TaskFigure) else cells
    words = caption(figure)
    with theme():
        canvas = Canvas()
        FigureCanvasAgg(canvas)
        if figure.kind in _TABLES:
            table = _TABLES[figure.kind](figure, results)
            margin = (0.0, 0.0)
            if isinstance(figure, Figure) and figure.with_graph:
                margin = graph_figures.fill_with(canvas, written_model(figure.dataset.settings).graph)
            draw_table(canvas, table, *margin)
            write_text(paths["tex"], latex_table(table, words))
            values = table.values
        elif len(results.scores) or (figure.kind == "overview" and (cells.runs["status"] == "ok").any()):
            values = _PLOTS[figure.kind](canvas, figure, results)
        else:
            values = results.scores
            reason = textwrap.fill(f"No results: {next(iter(cells.runs['reason']), '')}", 100)
            canvas.text(0.5, 0.5, plain(reason), ha="center", va="center", color=MUTED)
        write_csv(values, Path(paths["csv"]))
        # With no date inside, the same results give the same file.
        for suffix, metadata in (
            ("png", {"Description": words}),
            ("pdf", {"Subject": words, "CreationDate": None}),
        ):
            with atomic_path(paths[suffix]) as scratch:
                canvas.savefig(scratch, dpi=160, bbox_inches="tight", metadata=metadata)
