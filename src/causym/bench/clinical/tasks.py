"""The clinical tasks of a config, and the grids and figures over them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from causym.bench.methods import Method
from causym.bench.schema import located
from causym.bench.sources import Dataset
from causym.core.errors import InputError, unknown_name
from causym.data.catalogue import CATALOGUE
from causym.formula import Formula, parse
from causym.formula.piecewise import Piecewise, piecewise
from causym.formula.strata import Strata

PROTOCOLS = ("paper", "held_out")
DEFAULT_KINDS = ("found_equations", "scores", "trade_off", "agreement")
# What a regressor gets from the task, if it has a parameter of that name.
OFFERED = ("bases", "strata", "limits")
_DATA_KEYS = ("catalogue", "file", "read_options", "cohort", "rows", "columns", "target")


class TaskCell(NamedTuple):
    experiment: str
    task: str
    protocol: str
    method: str


@dataclass(frozen=True)
class Task:
    id: str
    data: Dataset
    unit: str
    offered: Mapping[str, Any]
    stages: tuple[float, ...]
    held_out: Mapping[str, Any]
    equations: Mapping[str, Formula | Piecewise]

    @property
    def label(self) -> str:
        says_so = "cohort" not in self.data.settings or "simulated" in self.data.label.lower()
        return self.data.label if says_so else f"{self.data.label} (simulated)"

    @property
    def target(self) -> str:
        return self.data.settings["target"]

    def iterations(self, protocol: str) -> int:
        folds = self.held_out["folds"] if self.held_out["every_fold"] else 1
        return 1 if protocol == "paper" else int(folds * self.held_out["repeats"])

    def lacks(self, equation: str) -> list[str]:
        """The variables of an existing equation that the task has no column for."""
        return [
            name for name in self.equations[equation].variables if name not in self.data.settings["columns"]
        ]

    def why_not(self, equation: str) -> str:
        return f"it needs {' and '.join(self.lacks(equation))}, which the table of {self.id} lacks"


@dataclass(frozen=True)
class TaskExperiment:
    id: str
    tasks: tuple[Task, ...]
    protocols: tuple[str, ...]
    methods: tuple[Method, ...]

    def cells(self, task: Task) -> list[TaskCell]:
        return [
            TaskCell(self.id, task.id, protocol, method.id)
            for protocol in self.protocols
            for method in self.methods
            if method.takes_part(task.id, protocol)
        ]


@dataclass(frozen=True)
class TaskFigure:
    id: str
    title: str
    kind: str
    task: Task
    grid: TaskExperiment

    @property
    def methods(self) -> tuple[Method, ...]:
        return tuple(
            method for method in self.grid.methods if any(method.id == cell.method for cell in self.cells)
        )

    @property
    def cells(self) -> list[TaskCell]:
        if self.kind == "encryption_cost":
            return [cell for task in self.grid.tasks for cell in self.grid.cells(task)]
        return [] if self.kind in ("known_equations", "encryption_precision") else self.grid.cells(self.task)

    @property
    def has_content(self) -> bool:
        if self.kind.startswith("encryption"):
            return any(method.uses("dasr_he") for method in self.grid.methods)
        return self.task in self.grid.tasks and bool(
            self.task.equations if self.kind == "known_equations" else self.cells
        )


def read_task(name: str, settings: Mapping[str, Any]) -> Task:
    source = {key: settings[key] for key in _DATA_KEYS if key in settings}
    if sum(key in source for key in ("catalogue", "file", "cohort")) != 1:
        raise InputError("a task has exactly one of the keys catalogue, file, cohort; null removes one")
    if "catalogue" in source and source["catalogue"] not in CATALOGUE:
        raise unknown_name("public data set", source["catalogue"], CATALOGUE)
    if isinstance(source["columns"], list):
        source["columns"] = {column: column for column in source["columns"]}
    columns = source["columns"] = {source["target"]: source["target"]} | source["columns"]
    features = [column for column in columns if column != source["target"]]
    if not features:
        raise InputError("columns needs at least one beside the target")

    for column, rule in columns.items():
        if isinstance(rule, Mapping) and "equation" in rule:
            with located("columns", column):
                parse(rule["equation"])
    for index, base in enumerate(settings["bases"]):
        with located("bases", index):
            parse(base, features)
    with located("strata"):
        _require_known(Strata(settings["strata"]).variables, features)
    with located("limits"):
        _require_known(settings["limits"], columns)
    equations: dict[str, Formula | Piecewise] = {}
    for label, written in settings["equations"].items():
        with located("equations", label):
            equations[label] = parse(written) if isinstance(written, str) else piecewise(written)
            if source["target"] in equations[label].variables:
                raise InputError(f"it uses the target, {source['target']}")
    return Task(
        id=name,
        data=Dataset(name, settings.get("label", name), source),
        unit=settings.get("unit", ""),
        offered={key: settings[key] for key in OFFERED},
        stages=tuple(sorted(settings["stages"])),
        held_out=settings["held_out"],
        equations=equations,
    )


def _require_known(names: Collection[str], columns: Collection[str]) -> None:
    for name in names:
        if name not in columns:
            raise unknown_name("column", name, columns)
