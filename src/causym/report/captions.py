"""What each figure shows, and which code stands behind each result in it."""

import re

from causym.bench.clinical.tasks import TaskFigure
from causym.bench.grids import Figure
from causym.bench.methods import TRUE_SAMPLE
from causym.report.clinical import captions as clinical

TABLE_NAMES = {"train": "training", "test": "test"}


def caption(figure: Figure | TaskFigure) -> str:
    if isinstance(figure, TaskFigure):
        words, public = clinical.subject(figure), figure.task.data.public
    else:
        words, public = f"{figure.dataset.label}: {_subject(figure)}", figure.dataset.public
    if not figure.methods:
        return words
    engines = "; ".join(f"{method.label}: {method.engine}" for method in figure.methods)
    credit = f" Data: {public.credit}. Licence: {public.licence}." if public else ""
    return f"{words} Engines: {engines}.{credit}"


def _subject(figure: Figure) -> str:
    rows = f"{figure.sizes[-1]:,} training rows"
    first = f"Of {figure.iterations} iterations, the first with each method's most frequent graph is shown."
    if "random_dag" in figure.dataset.settings:
        first = f"The first of {figure.iterations} models is shown."
    spread = f"Medians and quartiles over {figure.iterations} iterations."
    sizes = ", ".join(f"{size:,}" for size in figure.sizes)
    tables = " and the ".join(TABLE_NAMES[name] for name in figure.against)
    return {
        "graphs": f"the true graph and the graphs found from {rows}. {first}",
        "equations": f"the true equations and those found from {rows}. {first} The last column counts the "
        "iterations that found the true form, with each constant within 1%.",
        "graph_scores": "the graphs found against the true graph. An undirected edge lowers directed recall "
        f"only. SHD counts the pairs whose edge differs from that of the true DAG. {spread}",
        "node_errors": "mean squared error of each column on the test rows, predicted from their true "
        f"exogenous values through the fitted equations. {spread}",
        "distances": f"debiased Sinkhorn divergence of synthetic rows from the {tables} table; lower is "
        f"closer. {_sample_sizes(figure)} {spread}",
        "overview": f"the CPU time and scores of each method, on the same {sizes} training rows. The time is "
        "the method's own, without imports, compilation or scoring. Errors of effects and counterfactuals "
        f"are in standard deviations; scores of equations are means over the nodes. {spread}",
    }[figure.kind]


def rst_text(text: str) -> str:
    """`text` with nothing in it that reStructuredText reads as markup."""
    return re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split()))


def _sample_sizes(figure: Figure) -> str:
    single = f", {figure.sizes[0]:,} rows" * (len(figure.sizes) == 1)
    text = f"Synthetic samples have the training size{single}; "
    text += f"every table is capped at {figure.sinkhorn_rows:,} rows."
    simulated = figure.dataset.is_simulated
    if not simulated:
        text += " The test table is the rest of the data set, and the training table sets the scale of both."
    if any(method.uses(TRUE_SAMPLE) for method in figure.methods):
        floor = "a new sample of the true model" if simulated else "the training rows themselves"
        text += f" The floor is the divergence of {floor}."
    return text
