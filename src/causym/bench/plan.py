"""A checked config as the cells to run and the figures to draw."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from causym.bench import schema
from causym.bench.code_version import SOURCE_SUFFIXES
from causym.bench.methods import TRUE_GRAPH, Method, read_methods, spare_colours
from causym.bench.schema import located
from causym.bench.sources import Dataset, read_dataset
from causym.core.environments import Environment
from causym.core.errors import InputError, unknown_name

_DEFAULT_KINDS = ("graphs", "equations", "graph_scores", "node_errors", "distances")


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


def load_plan(changes: Mapping[str, Any], workflow: Path) -> Plan:
    """`make_plan` with the default config of the working directory, and the schema of `workflow`."""
    files = (Path("config/config.yaml"), workflow / "workflow/schemas/config.schema.yaml")
    default, config_schema = map(schema.read_yaml, files)
    return make_plan(default, changes, config_schema)


def make_plan(
    default: Mapping[str, Any], changes: Mapping[str, Any], config_schema: Mapping[str, Any]
) -> Plan:
    """The plan of the default config with a user's changes. Every mistake in them raises InputError here."""
    config = schema.merged(default, changes)
    schema.check(config, config_schema)

    datasets, grids, experiments = {}, {}, {}
    methods: dict[str, Method] = {}
    figures: dict[str, Figure] = {}
    for name, settings in config["datasets"].items():
        with located("datasets", name):
            datasets[name] = read_dataset(name, settings)
    colours = spare_colours(config["methods"])
    for name, settings in config["methods"].items():
        with located("methods", name):
            _pick(
                "experiment", settings.get("experiments", ()), default["experiments"] | config["experiments"]
            )
            grids[name] = read_methods(name, config, colours)
            for method in grids[name]:
                if methods.setdefault(method.id, method) is not method:
                    raise InputError(
                        f"two methods get the id {method.id}; a list as a value is written [[1, 1]]"
                    )
    for name, settings in config["experiments"].items():
        joining = [key for key, method in config["methods"].items() if name in method.get("experiments", ())]
        with located("experiments", name):
            listed = _pick("method", dict.fromkeys([*settings["methods"], *joining]), grids)
            experiments[name] = _read_experiment(name, settings, datasets, tuple(chain(*listed)))
        for figure, wanted in settings.get("figures", _every_figure(experiments[name])).items():
            with located("experiments", name, "figures", figure):
                if figure in figures:
                    raise InputError("another experiment has a figure with this id")
                [dataset] = _pick("data set", [wanted.get("dataset", settings["datasets"][0])], datasets)
                kept, left_out = (
                    {method.id for method in chain(*_pick("method", names, grids))}
                    for names in (wanted.get("methods", grids), wanted.get("omit", ()))
                )
            cap = int(config["sinkhorn_rows"])
            drawn = _read_figure(figure, wanted, experiments[name], dataset, kept - left_out, cap)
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


def _read_experiment(
    name: str, settings: Mapping[str, Any], datasets: Mapping[str, Dataset], methods: tuple[Method, ...]
) -> Experiment:
    experiment = Experiment(
        id=name,
        datasets=_pick("data set", settings["datasets"], datasets),
        sizes=tuple(sorted(map(int, settings["sizes"]))),
        iterations=int(settings["iterations"]),
        methods=methods,
    )
    for dataset in experiment.datasets:
        _require_files(dataset.id, dataset.files)
        if dataset.public and experiment.sizes[-1] >= dataset.public.rows:
            raise InputError(
                f"{dataset.id} has {dataset.public.rows} rows, "
                f"too few to train on {experiment.sizes[-1]} and test on the rest"
            )
        for method in methods:
            if method.uses(TRUE_GRAPH) and not dataset.has_graph:
                raise InputError(f"{method.id} needs a true graph, and {dataset.id} has none")
    for method in methods:
        sources = (Path(source) for entry in method.entries.values() for source in entry.sources)
        _require_files(method.id, [path for path in sources if path.suffix in SOURCE_SUFFIXES])
        _require_files(method.id, [path for path in method.environments if not Environment(path).is_ready])
    return experiment


def _require_files(owner: str, paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(
                f"{owner} names {path}, and there is no such file (paths start from {Path.cwd()})"
            )


def _every_figure(experiment: Experiment) -> dict[str, dict[str, Any]]:
    return {
        f"{experiment.id}_{dataset.id}_{kind}": {"kind": kind, "dataset": dataset.id}
        for dataset in experiment.datasets
        for kind in _DEFAULT_KINDS
    }


def _read_figure(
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
    if kind == "speed":
        return tuple(methods)
    if kind in ("equations", "node_errors"):
        return tuple(method for method in methods if "regressor" in method.steps and dataset.has_equations)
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


def _pick(kind: str, names: Collection[str], known: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
    return tuple(known[name] for name in names)
