"""What each figure shows, and which code stands behind each result in it."""

import re

from causym.bench.methods import TRUE_SAMPLE
from causym.bench.plan import Figure


def caption(figure: Figure) -> str:
    rows = f"{figure.sizes[-1]:,} training rows"
    first = f"The first of {figure.iterations} iterations is shown."
    spread = f"Medians and quartiles over {figure.iterations} iterations."
    subject = {
        "graphs": f"the true graph and the graphs found from {rows}. {first}",
        "equations": f"the true equations and those found from {rows}. {first} The last column counts the "
        "iterations whose model has the true form, with each constant within 1%.",
        "graph_scores": "the graphs found against the true graph. An undirected edge lowers directed recall "
        f"only. SHD counts the pairs whose edge differs from that of the true DAG. {spread}",
        "node_errors": "mean squared error of each column on the test rows, predicted from their true "
        f"exogenous values through the fitted equations. {spread}",
        "distances": "debiased Sinkhorn divergence of synthetic rows from the "
        f"{' and the '.join(figure.against)} table; lower is closer. {_sample_sizes(figure)} {spread}",
    }[figure.kind]
    engines = "; ".join(f"{method.label}: {method.engine}" for method in figure.methods)
    public = figure.dataset.public
    credit = f" Data: {public.credit}. Licence: {public.licence}." if public else ""
    return f"{figure.dataset.label}: {subject} Engines: {engines}.{credit}"


def rst_text(text: str) -> str:
    """`text` with nothing in it that reStructuredText reads as markup."""
    return re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split()))


def _sample_sizes(figure: Figure) -> str:
    public, cap = figure.dataset.public, figure.sinkhorn_rows
    text = "Synthetic samples have the training size"
    if max(figure.sizes[-1], public.rows if public else 0) > cap:
        text += f", and each table is capped at {cap:,} rows."
    else:
        text += f" (the cap of {cap:,} rows is not passed)."
    if public:
        text += f" The test table is the rest of the {public.rows:,} rows."
    if any(method.uses(TRUE_SAMPLE) for method in figure.methods):
        floor = "the training rows themselves" if public else "a new sample of the true model"
        text += f" The floor is the divergence of {floor}."
    return text
