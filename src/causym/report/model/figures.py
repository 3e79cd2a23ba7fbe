"""The pictures of the model report, each as a PNG image in base 64."""

import base64
import io
import textwrap
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from causym.graph import Graph
from causym.report.graph_figures import draw_graph, extent, layered
from causym.report.style import MUTED, plain
from causym.report.typeset import equation_lines
from causym.scm.choice import Choice
from causym.scm.columns import Column, Values
from causym.scm.latex import noise_to_latex
from causym.scm.model import SCM

_REAL, _SYNTHETIC = "#999999", "#0072b2"
_DPI, _SCREEN_DPI = 144, 96
_MAX_POINTS = 1500
_MAX_FORMULAS = 6
_BINS = 30


class Image(NamedTuple):
    data: str
    width: int  # on the page, in CSS pixels


def graph_image(model: SCM) -> Image:
    """An undetermined arrow is drawn without its head, and in another colour."""
    graph = model.graph
    layout = layered(graph)
    # The layout leaves room for short names only.
    stretch = max(1.0, min(max(map(len, graph.nodes)), 30) / 8)
    layout = {node: place * [stretch, 1] for node, place in layout.items()}
    canvas = Canvas(extent(layout))
    shown = Graph(graph.nodes, graph.arrows - model.undetermined, model.undetermined, graph.bidirected)
    draw_graph(canvas.add_axes((0, 0, 1, 1)), shown, graph, layout)
    return _image(canvas)


def equation_image(model: SCM, name: str) -> Image:
    formulas = model.formulas(name)
    lines = [line.latex for label, each in formulas[:_MAX_FORMULAS] for line in equation_lines(label, each)]
    if noise := noise_to_latex(model, name, 3):
        if name in model.spreads:
            lines.append(rf"\qquad + {noise}")
        else:
            lines[-1] += f" + {noise}"
    lines += [r"\cdots"] * (len(formulas) > _MAX_FORMULAS)
    canvas = Canvas((1, 1))
    canvas.text(0, 0, "\n".join(f"${line}$" for line in lines), fontsize=12, linespacing=1.6)
    return _image(canvas)


def column_image(model: SCM, name: str, real: Values, synthetic: Values) -> Image:
    """The real and the synthetic distribution, and for a column with an equation, how that fits."""
    equation = model.equations.get(name)
    panels = 1 if equation is None else 2 if isinstance(equation, Choice) or name not in model.noise else 3
    canvas = Canvas((3.5 * panels, 2.5), layout="constrained")
    axes = canvas.subplots(1, panels, squeeze=False)[0]
    _distributions(axes[0], model.types[name], real[name], synthetic[name])
    if isinstance(equation, Choice):
        seen = equation.codes[:, None] == real[name]
        chances = equation.probabilities(model.inputs(name, real))
        _calibration(axes[1], np.where(np.isnan(real[name]), np.nan, chances), seen)
    elif equation is not None:
        mean = model.moments(name, real)[0]
        shown = np.random.default_rng(0).permutation(len(mean))[:_MAX_POINTS]
        heights = {"Observed": real[name], "Noise": model.residuals(name, real)}
        for panel, (label, values) in zip(axes[1:], heights.items(), strict=False):
            panel.scatter(mean[shown], values[shown], s=6, alpha=0.4, color=_SYNTHETIC, linewidths=0)
            panel.set(xlabel="Value of the equation", ylabel=label)
        middle = np.nanmean(mean)
        axes[1].axline((middle, middle), slope=1, color=MUTED, lw=0.8)
        if panels == 3:
            axes[2].axhline(0, color=MUTED, lw=0.8)
    return _image(canvas)


def _distributions(axes: Axes, column: Column, real: np.ndarray, synthetic: np.ndarray) -> None:
    real = real[~np.isnan(real)]
    low, high = np.quantile(real, [0.001, 0.999], method="nearest")
    if column.outcomes:
        edges = np.arange(len(column.outcomes) + 1) - 0.5
        labels = [plain(textwrap.fill(str(each)[:24], 12)) for each in column.outcomes]
        many = len(labels) > 4
        axes.set_xticks(range(len(labels)), labels, rotation=90 * many, fontsize=7 if many else None)
    elif column.whole and high - low < 1e6:
        step = np.ceil((high - low + 1) / _BINS)
        edges = np.arange(low - step, high + 2 * step + 1, step) - 0.5
    else:
        margin = 0.1 * (high - low or abs(low) or 1)
        edges = np.linspace(low - margin, high + margin, _BINS + 1)
    seen, drawn = (np.histogram(values, edges)[0] / len(values) for values in (real, synthetic))
    axes.stairs(seen, edges, fill=True, color=_REAL, alpha=0.6, label="Real")
    axes.stairs(drawn, edges, color=_SYNTHETIC, lw=1.5, label="Synthetic")
    axes.set(xlabel=plain(column.name[:40]), ylabel="Share of rows")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)


def _calibration(axes: Axes, chances: np.ndarray, seen: np.ndarray) -> None:
    pairs = pd.DataFrame({"chance": chances.ravel(), "seen": seen.ravel()}).dropna()
    means = pairs.groupby(pairs["chance"].rank(method="first") * 10 // (len(pairs) + 1)).mean()
    axes.plot([0, 1], [0, 1], color=MUTED, lw=0.8)
    axes.plot(means["chance"], means["seen"], "o", color=_SYNTHETIC)
    axes.set(xlabel="Predicted probability", ylabel="Observed share")


def _image(canvas: Canvas) -> Image:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the page gives every name as text too
        canvas.savefig(content, format="png", dpi=_DPI, bbox_inches="tight", pad_inches=0.1)
    pixels = int.from_bytes(content.getvalue()[16:20])  # the width, in the PNG header
    return Image(base64.b64encode(content.getvalue()).decode(), pixels * _SCREEN_DPI // _DPI)
