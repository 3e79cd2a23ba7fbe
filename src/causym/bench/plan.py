"""A checked config as the cells to run and the figures to draw."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from causym.bench import grids, schema
from causym.bench.clinical import tasks
from causym.bench.clinical.tasks import Task, TaskCell, TaskExperiment, TaskFigure
from causym.bench.code_version import SOURCE_SUFFIXES
from causym.bench.grids import Cell, Experiment, Figure
from causym.bench.methods import TRUE_GRAPH, Method, read_methods, spare_colours
from causym.bench.provenance import repeatable_config
from causym.bench.schema import located
from causym.bench.sources import Dataset, read_dataset
from causym.core.environments import Environment
from causym.core.errors import InputError, unknown_name

TABLES = ("claims", "clinical", "runs", "scores", "summary", "equations", "edges", "versions")
_RULES = ("all", "all_ok", "cell", "cells", "data", "page", "tables")


@dataclass(frozen=True)
class Plan:
    name: str
    strict: bool
    retry: bool
    build_envs: bool
    sinkhorn_rows: int
    memory_mb: int
    config: Mapping[str, Any]
    datasets: dict[str, Dataset] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    methods: dict[str, Method] = field(default_factory=dict)
    experiments: dict[str, Experiment] = field(default_factory=dict)
    task_experiments: dict[str, TaskExperiment] = field(default_factory=dict)
    figures: dict[str, Figure | TaskFigure] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @property
    def config_text(self) -> str:
        text = yaml.dump(
            self.config,
            Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None,
            width=110,
        )
        return f"# Every setting of this run. Give it to snakemake as --configfile to repeat the run.\n{text}"

    @property
    def cells(self) -> list[Cell]:
        return [cell for experiment in self.experiments.values() for cell in experiment.cells]

    @property
    def task_cells(self) -> list[TaskCell]:
        return [
            cell
            for grid in self.task_experiments.values()
            for task in grid.tasks
            for cell in grid.cells(task)
        ]

    @property
    def all_cells(self) -> list[Cell | TaskCell]:
        return [*self.cells, *self.task_cells]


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
    plan = Plan(
        name=config["name"],
        strict=config["strict"],
        retry=config["retry"],
        build_envs=config["build_envs"],
        sinkhorn_rows=int(config["sinkhorn_rows"]),
        memory_mb=int(config["memory_mb"]),
        config=repeatable_config(config, default),
    )
    for name, settings in config["datasets"].items():
        with located("datasets", name):
            plan.datasets[name] = read_dataset(name, settings)
    for name, settings in config["tasks"].items():
        with located("tasks", name):
            plan.tasks[name] = tasks.read_task(name, settings)

    variants, colours = {}, spare_colours(config["methods"])
    for name, settings in config["methods"].items():
        with located("methods", name):
            _pick(
                "experiment", settings.get("experiments", ()), default["experiments"] | config["experiments"]
            )
            _pick("task", settings.get("tasks", ()), plan.tasks)
            variants[name] = read_methods(name, config, colours)
            for method in variants[name]:
                if plan.methods.setdefault(method.id, method) is not method:
                    raise InputError(
                        f"two methods get the id {method.id}; a list as a value is written [[1, 1]]"
                    )

    for name, settings in config["experiments"].items():
        joining = [key for key, method in config["methods"].items() if name in method.get("experiments", ())]
        with located("experiments", name):
            methods = tuple(
                chain(*_pick("method", dict.fromkeys([*settings["methods"], *joining]), variants))
            )
            for method in methods:
                _require_files(method.id, _files_of(method))
            add = _add_task_experiment if "tasks" in settings else _add_experiment
            every_figure = add(plan, name, settings, methods)
        for figure, wanted in settings.get("figures", every_figure).items():
            with located("experiments", name, "figures", figure):
                _add_figure(plan, name, figure, wanted, variants)
    return plan


def _add_experiment(
    plan: Plan, name: str, settings: Mapping[str, Any], methods: tuple[Method, ...]
) -> dict[str, Any]:
    """Returns the figures that it has by default."""
    datasets = _pick("data set", settings["datasets"], plan.datasets)
    sizes = tuple(sorted(map(int, settings["sizes"])))
    plan.experiments[name] = Experiment(
        name, datasets, sizes, int(settings["iterations"]), methods, settings["causal_scores"]
    )
    for dataset in datasets:
        _require_files(dataset.id, dataset.files)
        if dataset.public and sizes[-1] >= dataset.public.rows:
            raise InputError(
                f"{dataset.id} has {dataset.public.rows} rows, "
                f"too few to train on {sizes[-1]} and test on the rest"
            )
        for method in methods:
            if method.uses(TRUE_GRAPH) and not dataset.has_graph:
                raise InputError(f"{method.id} needs a true graph, and {dataset.id} has none")
    return _every_figure(name, "dataset", settings["datasets"], grids.DEFAULT_KINDS)


def _add_task_experiment(
    plan: Plan, name: str, settings: Mapping[str, Any], methods: tuple[Method, ...]
) -> dict[str, Any]:
    chosen = _pick("task", settings["tasks"], plan.tasks)
    protocols = tuple(protocol for protocol in tasks.PROTOCOLS if protocol in settings["protocols"])
    plan.task_experiments[name] = TaskExperiment(name, chosen, protocols, methods)
    for method in methods:
        if set(method.steps) != {"regressor"}:
            raise InputError(f"{method.id} cannot run on a clinical task, which takes a regressor alone")
    for task in chosen:
        _require_files(task.id, task.data.files)
        # The clinical tables name a row by its task, protocol and label.
        if sum(task in other.tasks for other in plan.task_experiments.values()) > 1:
            raise InputError(f"another experiment also runs {task.id}; add these methods to that one")
        labels = [*task.equations, *(method.label for method in methods)]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"two of the methods and equations of {task.id} have the label {twice[0]!r}")
    return _every_figure(name, "task", settings["tasks"], tasks.DEFAULT_KINDS)


def _add_figure(
    plan: Plan, experiment: str, name: str, wanted: Mapping[str, Any], variants: Mapping[str, list[Method]]
) -> None:
    """Nothing is added for a data set or for methods that the experiment does not run."""
    if name in (*TABLES, *_RULES):
        raise InputError("a rule or a table of the workflow has this id; choose another")
    if name in plan.figures:
        raise InputError("another experiment has a figure with this id")
    kept, left_out = (
        {method.id for method in chain(*_pick("method", names, variants))}
        for names in (wanted.get("methods", variants), wanted.get("omit", ()))
    )
    if clinical := plan.task_experiments.get(experiment):
        [task] = _pick("task", [wanted.get("task", clinical.tasks[0].id)], plan.tasks)
        shown = replace(
            clinical, methods=tuple(each for each in clinical.methods if each.id in kept - left_out)
        )
        table = TaskFigure(name, wanted.get("title", name), wanted["kind"], task, shown)
        if table.has_content:
            plan.figures[name] = table
        return
    grid = plan.experiments[experiment]
    [dataset] = _pick("data set", [wanted.get("dataset", grid.datasets[0].id)], plan.datasets)
    figure = grids.read_figure(name, wanted, grid, dataset, kept - left_out, plan.sinkhorn_rows)
    if dataset in grid.datasets and figure.methods:
        plan.figures[name] = figure


def _every_figure(
    experiment: str, key: str, subjects: Iterable[str], kinds: Collection[str]
) -> dict[str, Any]:
    return {
        f"{experiment}_{subject}_{kind}": {"kind": kind, key: subject}
        for subject in subjects
        for kind in kinds
    }


def _files_of(method: Method) -> list[Path]:
    sources = (Path(source) for entry in method.entries.values() for source in entry.sources)
    unbuilt = (path for path in method.environments if not Environment(path).is_ready)
    return [*(path for path in sources if path.suffix in SOURCE_SUFFIXES), *unbuilt]


def _require_files(owner: str, paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(
                f"{owner} names {path}, and there is no such file (paths start from {Path.cwd()})"
            )


def _pick(kind: str, names: Collection[str], known: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
    return tuple(known[name] for name in names)
