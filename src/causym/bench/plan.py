"""A checked config as the cells to run and the figures to draw."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from causym.bench import schema
from causym.bench.methods import TRUE_GRAPH, Method, colours, read_method
from causym.bench.schema import located
from causym.core.errors import InputError, unknown_name
from causym.data.catalogue import CATALOGUE, PublicSet
from causym.scm.written import written_model

KINDS = ("graphs", "equations", "graph_scores", "node_errors", "distances")


class Cell(NamedTuple):
    experiment: str
    dataset: str
    size: int
    method: str


@dataclass(frozen=True)
class Dataset:
    id: str
    label: str
    settings: Mapping[str, Any]

    @property
    def public(self) -> PublicSet | None:
        """Its catalogue entry. A data set without one has a true model."""
        return CATALOGUE.get(self.settings.get("catalogue", ""))


@dataclass(frozen=True)
class Experiment:
    id: str
    datasets: tuple[Dataset, ...]
    sizes: tuple[int, ...]
    iterations: int
    methods: tuple[Method, ...]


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


@dataclass(frozen=True)
class Plan:
    name: str
    strict: bool
    retry: bool
    sinkhorn_rows: int
    datasets: Mapping[str, Dataset]
    methods: Mapping[str, Method]
    experiments: Mapping[str, Experiment]
    figures: Mapping[str, Figure]

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @property
    def cells(self) -> list[Cell]:
        grids = (
            _grid(each.id, each.datasets, each.sizes, each.methods) for each in self.experiments.values()
        )
        return [cell for grid in grids for cell in grid]


def make_plan(
    default: Mapping[str, Any], changes: Mapping[str, Any], config_schema: Mapping[str, Any]
) -> Plan:
    """The plan of the default config with a user's changes. Every mistake in them raises InputError here."""
    config = schema.merged(default, changes)
    schema.check(config, config_schema)

    datasets, methods, experiments = {}, {}, {}
    figures: dict[str, Figure] = {}
    for name, settings in config["datasets"].items():
        with located("datasets", name):
            datasets[name] = _read_dataset(name, settings)
    for name, colour in colours(config["methods"]).items():
        with located("methods", name):
            methods[name] = read_method(name, config["methods"][name], colour, config["time_limit"])
    for name, settings in config["experiments"].items():
        with located("experiments", name):
            experiments[name] = _read_experiment(name, settings, datasets, methods)
        for figure, wanted in settings.get("figures", _every_figure(experiments[name])).items():
            with located("experiments", name, "figures", figure):
                if figure in figures:
                    raise InputError("another experiment has a figure with this id")
                _pick("method", [*wanted.get("methods", ()), *wanted.get("omit", ())], methods)
                [dataset] = _pick("data set", [wanted.get("dataset", settings["datasets"][0])], datasets)
            drawn = _read_figure(figure, wanted, experiments[name], dataset, int(config["sinkhorn_rows"]))
            if drawn.methods and dataset.id in settings["datasets"]:
                figures[figure] = drawn
    return Plan(
        name=config["name"],
        strict=config["strict"],
        retry=config["retry"],
        sinkhorn_rows=int(config["sinkhorn_rows"]),
        datasets=datasets,
        methods=methods,
        experiments=experiments,
        figures=figures,
    )


def _read_dataset(name: str, settings: Mapping[str, Any]) -> Dataset:
    source = {key: value for key, value in settings.items() if key != "label"}
    if set(source) == {"catalogue"}:
        _pick("public data set", [source["catalogue"]], CATALOGUE)
    elif "columns" in source and "catalogue" not in source:
        written_model(source)
    else:
        raise InputError("a data set has either `columns`, or `catalogue` and at most a label")
    return Dataset(name, settings.get("label", name), source)


def _read_experiment(
    name: str, settings: Mapping[str, Any], datasets: Mapping[str, Dataset], methods: Mapping[str, Method]
) -> Experiment:
    experiment = Experiment(
        id=name,
        datasets=_pick("data set", settings["datasets"], datasets),
        sizes=tuple(sorted(map(int, settings["sizes"]))),
        iterations=int(settings["iterations"]),
        methods=_pick("method", settings["methods"], methods),
    )
    for dataset in experiment.datasets:
        if dataset.public and experiment.sizes[-1] >= dataset.public.rows:
            raise InputError(
                f"{dataset.id} has {dataset.public.rows} rows, "
                f"too few to train on {experiment.sizes[-1]} and test on the rest"
            )
        for method in experiment.methods:
            if dataset.public and method.uses(TRUE_GRAPH):
                raise InputError(f"{method.id} needs a true graph, and {dataset.id} has none")
    return experiment


def _every_figure(experiment: Experiment) -> dict[str, dict[str, Any]]:
    return {
        f"{experiment.id}_{dataset.id}_{kind}": {"kind": kind, "dataset": dataset.id}
        for dataset in experiment.datasets
        for kind in KINDS
    }


def _read_figure(
    name: str, wanted: Mapping[str, Any], experiment: Experiment, dataset: Dataset, sinkhorn_rows: int
) -> Figure:
    """The figure cut down to what its experiment runs, so that a smaller grid needs no new figures."""
    kind = wanted["kind"]
    sizes = tuple(size for size in experiment.sizes if size in wanted.get("sizes", ())) or experiment.sizes
    methods = [
        method
        for method in experiment.methods
        if method.id in wanted.get("methods", [method.id]) and method.id not in wanted.get("omit", ())
    ]
    return Figure(
        id=name,
        title=wanted.get("title", name),
        kind=kind,
        experiment=experiment.id,
        dataset=dataset,
        sizes=sizes[-1:] if kind in ("graphs", "equations") else sizes,
        iterations=experiment.iterations,
        methods=_shown(kind, methods, has_truth=not dataset.public),
        against=tuple(wanted.get("against", ("train", "test"))),
        with_graph=wanted.get("with_graph", False),
        sinkhorn_rows=sinkhorn_rows,
    )


def _shown(kind: str, methods: list[Method], has_truth: bool) -> tuple[Method, ...]:
    """The methods that have something to show in a figure of this kind."""
    if kind == "distances":
        return tuple(method for method in methods if method.makes_table)
    if not has_truth:
        return ()
    if kind in ("equations", "node_errors"):
        return tuple(method for method in methods if "regressor" in method.steps)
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


def _pick(kind: str, names: Collection[str], known: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
    return tuple(known[name] for name in names)
