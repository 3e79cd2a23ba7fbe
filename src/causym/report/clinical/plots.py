"""The DASR paper's figures: accuracy against complexity, and Bland-Altman panels."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from causym.bench.clinical.tasks import TaskFigure
from causym.formula.tree import number
from causym.report.clinical.pareto import pareto_front
from causym.report.clinical.results import COMPLEXITIES, GROUPS, Outcome, TaskResults
from causym.report.style import MARKERS, MUTED, log_ticks, marker, plain

PROTOCOL_NAMES = {"paper": "All rows", "held_out": "Held out"}
_ERROR_SPAN = 3  # an RMSE this many times the lowest would squeeze the others together
_AXES = {"petersen": "Petersen complexity", "length": "Length", "rmse": "RMSE", "ccc": "Lin's CCC"}


def trade_off(canvas: Canvas, figure: TaskFigure, results: TaskResults) -> pd.DataFrame:
    panels = [(metric, complexity) for metric in ("rmse", "ccc") for complexity in COMPLEXITIES]
    grid = _grid(canvas, results, len(panels), legend_width=3.2)
    looks, lines = {}, []
    for protocol, row in zip(results.protocols, grid, strict=True):
        errors = [results.value(protocol, each.label) or np.inf for each in results.scored(protocol)]
        ceiling = _ERROR_SPAN * min(errors, default=np.inf)
        for (metric, complexity), axes in zip(panels, row, strict=True):
            front, points = pareto_front(results, protocol, complexity, metric), {}
            for outcome in (each for each in results.scored(protocol) if complexity in each.complexity):
                point = points[outcome.label] = (
                    outcome.complexity[complexity],
                    results.value(protocol, outcome.label, metric),
                )
                looks[outcome.label] = _look(results, outcome)
                _plot_point(axes, point, ceiling if metric == "rmse" else np.inf, looks[outcome.label])
                lines.append(
                    (protocol, outcome.label, complexity, point[0], metric, point[1], outcome.label in front)
                )
            top = ceiling if metric == "rmse" else np.inf
            corners = zip(
                *((points[label][0], min(points[label][1] or 0, top)) for label in front), strict=True
            )
            axes.plot(
                *corners,
                drawstyle="steps-post",
                color="#bbbbbb",
                marker="o",
                markersize=13,
                mfc="none",
                zorder=1,
            )
            axes.set(
                xscale="log", xlabel=_AXES[complexity], ylabel=_AXES[metric], title=PROTOCOL_NAMES[protocol]
            )
            axes.margins(0.08)
            log_ticks(axes.xaxis, *axes.get_xlim())
    handles = [Line2D([], [], **look) for look in looks.values()]
    handles.append(Line2D([], [], color="#bbbbbb", marker="o", markersize=11, mfc="none"))
    canvas.legend(handles, [*map(plain, looks), "Pareto front"], loc="outside right upper")
    columns = ["protocol", "method", "complexity", "complexity_value", "metric", "value", "on_front"]
    return pd.DataFrame(lines, columns=columns).assign(task=figure.task.id)


def agreement(canvas: Canvas, figure: TaskFigure, results: TaskResults) -> pd.DataFrame:
    """For each group, the method with the lowest RMSE; of the proposed ones, DASR-HE if it ran."""
    groups = [group for group in GROUPS if any(each.group == group for each in results.outcomes.values())]
    groups = [group for group in groups if group != "other" or len(groups) < 5]
    grid, lines = _grid(canvas, results, len(groups), shared=True), []
    unit = f"\n({plain(figure.task.unit)})" if figure.task.unit else ""
    for protocol, row in zip(results.protocols, grid, strict=True):
        for group, axes in zip(groups, row, strict=True):
            ranked = sorted(
                (each for each in results.scored(protocol) if each.group == group),
                key=lambda each: (each.published_as != "DASR-HE", results.value(protocol, each.label)),
            )
            if not ranked or (predictions := ranked[0].predictions) is None:
                axes.set_title(f"{GROUPS[group]}: no result")
                continue
            mean, spread = _bland_altman(axes, predictions, _look(results, ranked[0])["color"])
            axes.set_title(f"{PROTOCOL_NAMES[protocol]}. {GROUPS[group]}:\n{plain(ranked[0].label)}")
            axes.set(xlabel=f"Mean of predicted and measured{unit}", ylabel=f"Predicted − measured{unit}")
            axes.label_outer()
            lines.append(
                (protocol, group, ranked[0].label, mean, spread, mean - 1.96 * spread, mean + 1.96 * spread)
            )
    columns = ["protocol", "group", "method", "mean_difference", "sd", "lower_limit", "upper_limit"]
    return pd.DataFrame(lines, columns=columns).assign(task=figure.task.id)


def _plot_point(axes: Axes, point: tuple[float, Any], ceiling: float, look: dict[str, Any]) -> None:
    """A value off the scale sits at its top, written out."""
    size, value = point
    axes.plot(size, min(value, ceiling), **look)
    if value > ceiling:
        axes.annotate(
            f"↑ {value:,.3g}", (size, ceiling), (6, -3), textcoords="offset points", fontsize="small"
        )


def _bland_altman(axes: Axes, predictions: pd.DataFrame, colour: str) -> tuple[float, float]:
    difference = predictions["predicted"] - predictions["measured"]
    many = len(predictions) > 1000
    style = {"s": 5 if many else 14, "alpha": 0.15 if many else 0.6, "linewidth": 0, "rasterized": many}
    sns.scatterplot(x=predictions["measured"] + difference / 2, y=difference, color=colour, ax=axes, **style)
    mean, spread = difference.mean(), difference.std()
    for steps, name in ((-1.96, "−1.96 SD"), (0, "mean"), (1.96, "+1.96 SD")):
        level = mean + steps * spread
        axes.axhline(level, color="#333333", linestyle="--" if steps else "-", linewidth=0.8)
        place: dict[str, Any] = {
            "transform": axes.get_yaxis_transform(),
            "ha": "right",
            "va": "bottom",
            "fontsize": "small",
        }
        axes.text(0.99, level, f"{name}: ${number(round(level, 6)).to_latex(digits=3)}$", **place)
    return mean, spread


def _grid(
    canvas: Canvas, results: TaskResults, columns: int, legend_width: float = 0, shared: bool = False
) -> np.ndarray:
    """A row of axes for each protocol."""
    canvas.set_size_inches(3.4 * columns + legend_width, 3.2 * len(results.protocols) + 0.4)
    canvas.set_layout_engine("constrained")
    canvas.supxlabel(plain(results.note), color=MUTED, fontsize="small")
    return canvas.subplots(len(results.protocols), columns, squeeze=False, sharex=shared, sharey=shared)


def _look(results: TaskResults, outcome: Outcome) -> dict[str, Any]:
    if outcome.method:
        return {
            "color": outcome.method.colour,
            "marker": marker(results.plan, outcome.method),
            "linestyle": "",
        }
    shape = MARKERS[list(results.task.equations).index(outcome.label) % len(MARKERS)]
    return {"color": "#555555", "marker": shape, "mfc": "white", "mew": 1, "linestyle": ""}
