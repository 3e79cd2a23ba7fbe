"""The grids over data sets, and which methods and sizes each of their figures shows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from causym.bench.methods import TRUE_GRAPH, Method
from causym.bench.sources import Dataset

DEFAULT_KINDS = ("graphs", "equations", "graph_scores", "node_errors", "distances")


class Cell(NamedTuple):
    experiment: str
    dataset: str
    size: int
    method: str


@dataclass(frozen=True)
class Experiment:
    id: str
    datasets: tuple[Dataset, ...]
    sizes: tuple[int, ...]
    iterations: int
    methods: tuple[Method, ...]
    causal_scores: bool

    @property
    def cells(self) -> list[Cell]:
        return _grid(self.id, self.datasets, self.sizes, self.methods)


@dataclass(frozen=True)
class Figure:
    id: str
    title: str
    kind: str
    experiment: str
    dataset: Dataset
    sizes: tuple[int, ...]
    iterations: int
    methods: tuple[Method, ...]
    against: tuple[str, ...]
    with_graph: bool
    sinkhorn_rows: int

    @property
    def cells(self) -> list[Cell]:
        return _grid(self.experiment, [self.dataset], self.sizes, self.methods)


def read_figure(
    name: str,
    wanted: Mapping[str, Any],
    experiment: Experiment,
    dataset: Dataset,
    methods: Collection[str],
    sinkhorn_rows: int,
) -> Figure:
    """The figure cut down to what its experiment runs, so that a smaller grid needs no new figures."""
    kind = wanted["kind"]
    sizes = tuple(size for size in experiment.sizes if size in wanted.get("sizes", ())) or experiment.sizes
    return Figure(
        id=name,
        title=wanted.get("title", name),
        kind=kind,
        experiment=experiment.id,
        dataset=dataset,
        sizes=sizes[-1:] if kind in ("graphs", "equations") else sizes,
        iterations=experiment.iterations,
        methods=_shown(kind, [method for method in experiment.methods if method.id in methods], dataset),
        against=tuple(wanted.get("against", ("train", "test"))),
        with_graph=wanted.get("with_graph", False),
        sinkhorn_rows=sinkhorn_rows,
    )


def _shown(kind: str, methods: list[Method], dataset: Dataset) -> tuple[Method, ...]:
    """The methods that have something to show in a figure of this kind."""
    if kind == "distances":
        return tuple(method for method in methods if method.makes_table)
    if kind == "overview":
        return tuple(methods)
    if kind in ("equations", "node_errors"):
        return tuple(method for method in methods if method.fits_equations and dataset.has_equations)
    if not dataset.has_graph:
        return ()
    # Methods that share a discovery step find the same graphs, so one stands for them.
    finders: list[Method] = []
    for method in sorted(methods, key=lambda method: method.makes_table):
        step = method.steps.get("discovery")
        if step and step.name != TRUE_GRAPH and all(step != other.steps["discovery"] for other in finders):
            finders.append(method)
    return tuple(finders)


def _grid(
    experiment: str, datasets: Iterable[Dataset], sizes: Collection[int], methods: Collection[Method]
) -> list[Cell]:
    return [
        Cell(experiment, dataset.id, size, method.id)
        for dataset in datasets
        for size in sizes
        for method in methods
    ]
