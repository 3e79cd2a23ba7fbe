"""Figures of scores against the training size: medians, with bars from quartile to quartile."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from causym.bench.grids import Figure
from causym.formula.latex import name_to_latex
from causym.report.captions import TABLE_NAMES
from causym.report.results import KEYS, Results
from causym.report.style import MUTED, line_style, log_ticks, marker, plain, typeset_number
from causym.scm.written import written_model

MAX_PANELS = 12
_ERROR_DECADES = 8  # errors this far below a panel's largest count as zero
_EXACT = 1e-24  # what rounding alone leaves
_DISTANCE_SPAN = 1e4  # a median this many times the lowest would squeeze the others into one point
_OVERVIEW = {
    "cpu_seconds": "CPU seconds",
    "skeleton_f1": "Skeleton F1",
    "directed_f1": "Directed F1",
    "sid": "Structural intervention distance",
    "effect_error": "Error of effects",
    "counterfactual_error": "Error of counterfactuals",
    "intervention_error": "Relative error under real interventions",
    "recovered": "Share of equations with the true form",
    "tree_distance": "Tree edit distance",
    "sinkhorn_test": "Sinkhorn divergence from the test table",
}


class Panel(NamedTuple):
    title: str
    metric: str
    node: str = ""


def graph_scores(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    names = {"precision": "precision", "recall": "recall", "f1": "F1"}
    skeleton, directed = (
        [Panel(f"{kind.capitalize()} {names[name]}", f"{kind}_{name}") for name in names]
        for kind in ("skeleton", "directed")
    )
    panels = [*skeleton, Panel("SHD (lower is better)", "shd"), *directed]
    for panel, axes in zip(panels, _lay_out(canvas, panels, 4, 3.3, figure, results), strict=True):
        _curves(axes, _values(results.scores, panel), figure, results)
        if panel.metric != "shd":
            axes.set_ylim(-0.04, 1.04)
    return _shown(results, panels)


def node_errors(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    nodes = list(written_model(figure.dataset.settings).equations)
    panels = [Panel(f"${name_to_latex(node)}$", "mse", node) for node in nodes]
    drawn = panels[:MAX_PANELS]
    for panel, axes in zip(drawn, _lay_out(canvas, drawn, 3, 4.0, figure, results), strict=True):
        _error_curves(axes, _values(results.scores, panel), figure, results)
    if len(panels) > MAX_PANELS:
        canvas.suptitle(f"The first {MAX_PANELS} of {len(panels)} columns; the table has all", color=MUTED)
    return _shown(results, panels)


def distances(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    panels = [Panel(f"From the {TABLE_NAMES[name]} table", f"sinkhorn_{name}") for name in figure.against]
    several = len(figure.sizes) > 1
    for panel, axes in zip(
        panels, _lay_out(canvas, panels, 2, 7.0 if several else 5.2, figure, results, several), strict=True
    ):
        values = _values(results.scores, panel)
        if several:
            _curves(axes, values, figure, results, log=True)
            axes.set_ylabel("Sinkhorn divergence")
        else:
            _dots(axes, values, figure, results, log=True)
            axes.set_xlabel("Sinkhorn divergence")
    return _shown(results, panels)


def overview(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    """CPU time beside whichever of the scores the methods have. Those of the nodes are averaged."""
    finished = results.runs[results.runs["status"] == "ok"]
    times = finished[[*KEYS, "iteration"]].assign(metric="cpu_seconds", value=finished["cpu_seconds"])
    means = results.scores.groupby([*KEYS, "iteration", "metric"], sort=False)["value"].mean().reset_index()
    scores = pd.concat([times, means]).assign(node="")
    panels = [Panel(title, metric) for metric, title in _OVERVIEW.items() if metric in set(scores["metric"])]
    several = len(figure.sizes) > 1
    for panel, axes in zip(panels, _lay_out(canvas, panels, 3, 4.6, figure, results, several), strict=True):
        values, log = _values(scores, panel), panel.metric in ("cpu_seconds", "sinkhorn_test")
        if several:
            _curves(axes, values, figure, results, log)
        else:
            _dots(axes, values, figure, results, log)
    summary = results.summarised(scores[scores["metric"].isin(_OVERVIEW)])
    table = summary.pivot(index=[*KEYS, "engine"], columns="metric", values="median")
    return table[[panel.metric for panel in panels]].reset_index()


def _values(table: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    return table[(table["metric"] == panel.metric) & (table["node"] == panel.node)]


def _shown(results: Results, panels: Sequence[Panel]) -> pd.DataFrame:
    return pd.concat([results.summary[:0], *(_values(results.summary, panel) for panel in panels)])


def _lay_out(
    canvas: Canvas,
    panels: Sequence[Panel],
    columns: int,
    width: float,
    figure: Figure,
    results: Results,
    legend: bool = True,
) -> list[Axes]:
    """Titled axes for the panels, with the legend and a note on the iterations that are not ok."""
    columns = max(1, min(columns, len(panels)))
    rows = max(1, math.ceil(len(panels) / columns))
    canvas.set_size_inches(columns * width + 2.2 * legend, rows * 0.85 * width)
    canvas.set_layout_engine("constrained")
    if legend:
        handles = [
            Line2D([], [], color=each.colour, marker=marker(results.plan, each), linestyle=line_style(each))
            for each in figure.methods
        ]
        canvas.legend(handles, [plain(each.label) for each in figure.methods], loc="outside right upper")
    lost = results.runs[results.runs["status"] != "ok"]["method"].value_counts(sort=False)
    if len(lost):
        total = len(figure.sizes) * figure.iterations
        counts = ", ".join(f"{results.plan.methods[name].label} {n} of {total}" for name, n in lost.items())
        note = textwrap.fill(
            f"Iterations that are not ok, and so may lack a score: {counts}", 24 * 3 * columns
        )
        canvas.supxlabel(plain(note), color=MUTED, fontsize="small")
    return [
        canvas.add_subplot(rows, columns, index + 1, title=each.title) for index, each in enumerate(panels)
    ]


def _curves(axes: Axes, values: pd.DataFrame, figure: Figure, results: Results, log: bool = False) -> None:
    methods = figure.methods
    if len(values):
        sns.pointplot(
            values,
            x="size",
            y="value",
            hue="method",
            order=figure.sizes,
            hue_order=[method.id for method in methods],
            palette=[method.colour for method in methods],
            markers=[marker(results.plan, method) for method in methods],
            linestyles=[line_style(method) for method in methods],
            estimator="median",
            errorbar=("pi", 50),
            dodge=min(0.05 * (len(methods) - 1), 0.12 if log else 0.3),  # equal scores would hide each other
            linewidth=1.3,
            markersize=4.5,
            err_kws={"linewidth": 1.0},
            legend=False,
            ax=axes,
        )
    axes.set_xticks(range(len(figure.sizes)), [f"{size:,}" for size in figure.sizes], fontsize="small")
    axes.set(xlabel="Training rows", ylabel="")
    if log:  # set afterwards, or seaborn would take the median of the logarithms
        axes.set_yscale("log")
        log_ticks(axes.yaxis, *axes.get_ylim())


def _error_curves(axes: Axes, values: pd.DataFrame, figure: Figure, results: Results) -> None:
    """On a log scale whose lowest tick stands for zero."""
    largest = values.groupby(["method", "size"])["value"].median().max()
    zero = 10.0 ** (math.ceil(math.log10(largest)) - _ERROR_DECADES) if largest > _EXACT else _EXACT
    _curves(axes, values.assign(value=values["value"].clip(lower=zero)), figure, results)
    axes.set(yscale="log", ylabel="MSE")
    log_ticks(axes.yaxis, *axes.get_ylim(), zero)


def _dots(axes: Axes, values: pd.DataFrame, figure: Figure, results: Results, log: bool) -> None:
    """One size: a row for each method that has the score, with its median written out."""
    quartiles = {name: each.quantile([0.25, 0.5, 0.75]) for name, each in values.groupby("method")["value"]}
    methods = [method for method in figure.methods if method.id in quartiles]
    positive = [value for each in quartiles.values() for value in each if value > 0] or [1.0]
    if log:
        low = min(positive) / 2
        high = 3 * max(value for value in positive if value <= _DISTANCE_SPAN * low)
        axes.set_xscale("log")
        log_ticks(axes.xaxis, low, high)
    else:
        low, high = -0.06 * max(positive), 1.1 * max(positive)
    for row, method in enumerate(methods):
        median = quartiles[method.id][0.5]
        first, middle, third = quartiles[method.id].clip(low, high)
        axes.plot([first, third], [row, row], color=method.colour)
        shape = ">" if median > high else marker(results.plan, method)
        axes.plot(middle, row, marker=shape, color=method.colour, clip_on=False)
        place: dict[str, Any] = {
            "xytext": (0, 5),
            "textcoords": "offset points",
            "ha": "right" if median > high else "center",
        }
        axes.annotate(typeset_number(median), (middle, row), fontsize="small", **place)
    axes.set_yticks(range(len(methods)), [plain(method.label) for method in methods])
    axes.set(xlim=(low, high), ylim=(len(methods) - 0.5, -0.8))
