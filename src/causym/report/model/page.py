"""Checking a model against its table, and filling in the page."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from causym.core.files import write_text
from causym.formula import Formula
from causym.report.model import figures
from causym.report.style import theme
from causym.report.templates import render
from causym.scm import checks
from causym.scm.choice import Choice
from causym.scm.columns import Column
from causym.scm.model import SCM
from causym.scm.storage import PRIVACY

_SYNTHETIC_ROWS = 20_000
_MAX_DRAWN_COLUMNS = 60
_MAX_FINDINGS = 30


def write_report(
    model: SCM, table: pd.DataFrame, path: str | Path, *, title: str = "model", seed: int = 0, **options: Any
) -> None:
    """`table` is the training table, and `options` are the keyword arguments of the fit."""
    real, synthetic = model.encode(table), model.encode(model.sample(_SYNTHETIC_ROWS, seed))
    scores = checks.held_out_scores(model, table, seed, **options)
    findings = checks.contradictions(model, table)
    with theme():
        graph = figures.graph_image(model) if len(model.columns) <= _MAX_DRAWN_COLUMNS else None
        columns = [
            {
                "name": name,
                "kind": _kind(model.types[name]),
                "parents": model.graph.parents(name),
                "text": model.describe(name),
                "missing": int(np.isnan(real[name]).sum()),
                "score": scores.get(name),
                "gap": _gap(model.types[name], real[name], synthetic[name]),
                "findings": sum(finding.column == name for finding in findings),
                "equation": figures.equation_image(model, name)
                if isinstance(model.equations.get(name), Formula | Choice)
                else None,
                "image": figures.column_image(model, name, real, synthetic)
                if index < _MAX_DRAWN_COLUMNS
                else None,
            }
            for index, name in enumerate(model.order)
        ]
    page = render(
        "model/page.html",
        title=title,
        model=model,
        rows=len(table),
        graph=graph,
        columns=columns,
        findings=findings,
        most_findings=_MAX_FINDINGS,
        checks=checks,
        privacy=PRIVACY,
        seed=seed,
    )
    write_text(path, page)


def _kind(column: Column) -> str:
    if column.outcomes:
        return f"category of {len(column.levels)} levels" if column.levels else "true or false"
    low, high = column.observed
    return f"{'whole number' if column.whole else 'number'}, {low:.4g} to {high:.4g}"


def _gap(column: Column, real: np.ndarray, synthetic: np.ndarray) -> float:
    """The Kolmogorov-Smirnov distance, or for a category the total variation distance."""
    real = real[~np.isnan(real)]
    if not column.levels:
        return float(stats.ks_2samp(real, synthetic, method="asymp").statistic)
    shares = [
        np.bincount(each.astype(int), minlength=len(column.levels)) / len(each) for each in (real, synthetic)
    ]
    return float(np.abs(shares[0] - shares[1]).sum() / 2)
