"""Drawing graphs: the true one, and those found, on the same layout."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from causym.bench.grids import Figure
from causym.formula.latex import name_to_latex
from causym.graph import Graph, Pair, extend
from causym.report.results import Results, score, typical
from causym.report.style import MUTED, plain

Layout = Mapping[str, np.ndarray]

_EDGES = {
    "right": ("#222222", "-", "As in the true graph"),
    "open": ("#0072b2", "-", "True edge, no single direction"),
    "wrong": ("#d7191c", "-", "Reversed, or not in the true graph"),
    "missed": ("#aaaaaa", ":", "Missed"),
}
_SPACING = 0.95  # inches between nodes
_MAX_INCHES = 12


def graphs(canvas: Canvas, figure: Figure, results: Results) -> pd.DataFrame:
    truth = Graph(**results.first_draw(figure.cells[0])["true_graph"])
    one_truth = "random_dag" not in figure.dataset.settings
    layout = layered(truth)
    width, height = extent(layout)
    columns = min(3, 1 + len(figure.methods))
    rows = math.ceil((1 + len(figure.methods)) / columns)
    canvas.set_size_inches(columns * width, rows * (height + 0.5) + 0.4)
    canvas.set_layout_engine("constrained")
    draw_graph(canvas.add_subplot(rows, columns, 1, title="True graph\n"), truth, truth, layout)
    for index, (method, cell) in enumerate(zip(figure.methods, figure.cells, strict=True)):
        found = results.rows[cell]
        shown = typical(found) if one_truth else found[0]
        exact = sum(score(row, "shd") == 0 for row in found)
        title = f"{plain(method.label)}\nexact in {exact} of {len(found)} iterations"
        axes = canvas.add_subplot(rows, columns, index + 2, title=title)
        if "graph" in shown:
            draw_graph(axes, Graph(**shown["graph"]), truth, layout)
        else:
            axes.text(0.5, 0.5, f"no graph: {shown['status']}", ha="center", color=MUTED)
            axes.set_axis_off()
    handles = [Line2D([], [], color=colour, ls=line, label=label) for colour, line, label in _EDGES.values()]
    canvas.legend(handles=handles, loc="outside lower center", ncols=4 if columns * width > 9 else 2)
    return results.edges


def fill_with(canvas: Canvas, graph: Graph) -> tuple[float, float]:
    """Make the canvas just large enough for one graph, and draw it. Returns that size in inches."""
    layout = layered(graph)
    canvas.set_size_inches(size := extent(layout))
    draw_graph(canvas.add_axes((0, 0, 1, 1)), graph, graph, layout)
    return size


def layered(graph: Graph) -> Layout:
    """Causes above effects. A root sits just above its first child."""
    dag = extend(Graph(graph.nodes, graph.arrows, graph.undirected)).dag
    depth: dict[str, int] = {}
    for node in dag.causal_order():
        depth[node] = max((depth[parent] + 1 for parent in dag.parents(node)), default=0)
    neighbours: dict[str, list[str]] = {node: [] for node in dag.nodes}
    for parent, child in sorted(dag.arrows):
        neighbours[parent].append(child)
        neighbours[child].append(parent)
    for root in [node for node in dag.nodes if depth[node] == 0]:
        depth[root] = min((depth[child] - 1 for child in neighbours[root]), default=0)

    layers = [[node for node in dag.nodes if depth[node] == level] for level in sorted(set(depth.values()))]
    across = {node: index - (len(layer) - 1) / 2 for layer in layers for index, node in enumerate(layer)}
    for layer in layers * 4:  # each node moves towards its neighbours, which undoes most crossings
        layer.sort(key=lambda node: np.mean([across[other] for other in neighbours[node] or [node]]))
        across |= {node: index - (len(layer) - 1) / 2 for index, node in enumerate(layer)}
    # Along a chain, nodes step aside in turn, or every edge that skips one would run through it.
    skipped = {level for parent, child in dag.arrows for level in range(depth[parent] + 1, depth[child])}
    lone = (layer[0] for layer in layers if len(layer) == 1 and depth[layer[0]] in skipped)
    across |= {node: (1.5, -1.5, 0.8, -0.8)[index % 4] for index, node in enumerate(lone)}
    return {node: np.array([across[node], -depth[node]]) for node in dag.nodes}


def extent(layout: Layout) -> tuple[float, float]:
    """The width and height, in inches, that a drawing needs."""
    width, height = ((np.ptp(list(layout.values()), axis=0) + 1) * _SPACING).clip(2.5, _MAX_INCHES)
    return width, height


def draw_graph(axes: Axes, graph: Graph, truth: Graph, layout: Layout) -> None:
    places = np.array(list(layout.values()))
    low, high = places.min(axis=0) - 0.5, places.max(axis=0) + 0.5
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    outlines = {}
    for node, (x, y) in layout.items():
        shape = "circle,pad=0.35" if len(node.rstrip("0123456789")) < 3 else "round,pad=0.35"
        box = {"boxstyle": shape, "facecolor": "#f3f3f3", "edgecolor": "#444444"}
        label = axes.text(x, y, f"${name_to_latex(node)}$", ha="center", va="center", bbox=box, zorder=0.5)
        outlines[node] = label.get_bbox_patch()

    def edge(pair: Pair, marks: str, verdict: str) -> None:
        colour, line, _ = _EDGES[verdict]
        start, end = (layout[node] for node in pair)
        arrow = FancyArrowPatch(
            tuple(start),
            tuple(end),
            patchA=outlines[pair[0]],
            patchB=outlines[pair[1]],
            arrowstyle=marks,
            connectionstyle=f"arc3,rad={0.35 * _blocked(start, end, places)}",
            mutation_scale=13,
            color=colour,
            linestyle=line,
            linewidth=1.3,
            clip_on=False,
        )
        axes.add_patch(arrow)

    for pair in sorted(truth.arrows | truth.undirected | truth.bidirected):
        if frozenset(pair) not in graph.skeleton:
            edge(pair, "-", "missed")
    for pair in sorted(graph.arrows):
        right = pair in truth.arrows or bool({pair, pair[::-1]} & truth.bidirected)
        edge(pair, "-|>", "right" if right else "wrong")
    for marks, pairs in (("-", graph.undirected), ("<|-|>", graph.bidirected)):
        for pair in sorted(pairs):
            verdict = "open" if frozenset(pair) in truth.skeleton else "wrong"
            edge(pair, marks, "right" if pair in truth.bidirected | truth.undirected else verdict)


def _blocked(start: np.ndarray, end: np.ndarray, places: np.ndarray) -> bool:
    """Whether a straight edge would run through another node."""
    step = end - start
    along = (places - start) @ step / (step @ step)
    gaps = np.linalg.norm(places - start - np.outer(along, step), axis=1)
    return bool(np.any((along > 0.01) & (along < 0.99) & (gaps < 0.3)))
