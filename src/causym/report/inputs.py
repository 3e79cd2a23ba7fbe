"""Hashes of what the figures, tables and page depend on beside their cells. A change makes them again."""

import hashlib
from pathlib import Path

from causym.bench.clinical.tasks import TaskFigure
from causym.bench.grids import Figure
from causym.bench.jobs import Jobs

# Every other kind is a table, and comes as LaTeX too.
PLOT_KINDS = ("graphs", "graph_scores", "node_errors", "distances", "overview", "trade_off", "agreement")
_PUBLISHED = "clinical/published.csv"


def figure_version(jobs: Jobs, figure: Figure | TaskFigure) -> str:
    places = [list(jobs.plan.methods).index(method.id) for method in figure.methods]  # these set the markers
    return _digest(figure, places, jobs.code.of(["causym.report.figures"]), _read(_PUBLISHED))


def tables_version(jobs: Jobs) -> str:
    code = jobs.code.of(["causym.report.tables"])
    return _digest(jobs.plan.experiments, jobs.plan.task_experiments, code, _read(_PUBLISHED))


def page_version(jobs: Jobs) -> str:
    code = jobs.code.of(["causym.report.page"])
    return _digest(jobs.plan.config, code, *map(_read, (_PUBLISHED, "page.html", "style.css")))


def _read(name: str) -> bytes:
    return (Path(__file__).parent / name).read_bytes()


def _digest(*settings: object) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]
