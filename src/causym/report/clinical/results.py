"""The predictions and scores of every method and existing equation on one clinical task."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causym.bench.clinical.tasks import Task, TaskCell, TaskExperiment
from causym.bench.methods import Method
from causym.bench.plan import Plan
from causym.bench.records import Row, cell_folder, data_folder, read_record, table_path
from causym.core.errors import InputError
from causym.core.seeds import derive_seed
from causym.data.tables import read_table
from causym.report.results import KEYS
from causym.scores import clinical
from causym.scores.complexity import equation_complexity

EXISTING = "existing_equation"
GROUPS = {
    "proposed": "Proposed",
    "other_sr": "Other symbolic regression",
    "other_explainable_ml": "Other explainable ML",
    "other": "Not in the paper",
    EXISTING: "Existing equations",
}
COMPLEXITIES = ("petersen", "length")
SCORE_COLUMNS = [
    "task",
    "protocol",
    "method",
    "metric",
    "value",
    "low",
    "high",
    "published",
    "group",
    "engine",
]


def published_scores() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published.csv"), comment="#", index_col=["task", "method"])


@dataclass(frozen=True)
class Outcome:
    """A method or existing equation under one protocol. It has predictions only if every split gave some."""

    label: str
    protocol: str
    method: Method | None
    rows: list[Row]
    predictions: pd.DataFrame | None  # patient, measured, predicted
    problem: str
    complexity: dict[str, float]

    @property
    def group(self) -> str:
        return self.method.group if self.method else EXISTING

    @property
    def engine(self) -> str:
        return self.method.engine if self.method else "existing equation, not refitted"

    @property
    def published_as(self) -> str:
        return self.method.published_as if self.method else self.label


class TaskResults:
    def __init__(self, plan: Plan, grid: TaskExperiment, task: Task) -> None:
        self.plan, self.grid, self.task = plan, grid, task
        self.cells = grid.cells(task)
        self.protocols = list(dict.fromkeys(cell.protocol for cell in self.cells))

    @cached_property
    def outcomes(self) -> dict[tuple[str, str], Outcome]:
        """By protocol and label, in the order of the groups."""
        found = []
        for protocol in self.protocols:
            table, patients, problem = self._data(protocol)
            found += [self._fitted(cell, table, patients) for cell in self.cells if cell.protocol == protocol]
            found += [
                self._existing(label, protocol, table, patients, problem) for label in self.task.equations
            ]
        found.sort(key=lambda outcome: list(GROUPS).index(outcome.group))
        return {(outcome.protocol, outcome.label): outcome for outcome in found}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """`low` and `high` bound a 95% bootstrap interval over the held-out patients."""
        published, lines = published_scores(), []
        for key, terms in self._terms.items():
            outcome = self.outcomes[key]
            values: dict[str, Any] = clinical.metrics(terms.mean(axis=0)) | outcome.complexity
            paper = (self.task.id, outcome.published_as)
            theirs = published.loc[paper] if outcome.protocol == "paper" and paper in published.index else {}
            for metric, value in values.items():
                if metric != "stage_accuracy" or self.task.stages:
                    spread = self.resampled.get(key, {}).get(metric)
                    low, high = (None, None) if spread is None else np.percentile(spread, [2.5, 97.5])
                    numbers = (float(value), low, high, theirs.get(metric))
                    lines.append((self.task.id, *key, metric, *numbers, outcome.group, outcome.engine))
        return pd.DataFrame(lines, columns=SCORE_COLUMNS).astype(dict.fromkeys(SCORE_COLUMNS[4:8], float))

    @cached_property
    def resampled(self) -> dict[tuple[str, str], dict[str, np.ndarray]]:
        """Each held-out metric in the same bootstrap samples, so that differences are paired."""
        terms = {key: each for key, each in self._terms.items() if key[0] == "held_out"}
        if not terms:
            return {}
        means = clinical.resampled_means(
            np.hstack(list(terms.values())), derive_seed(self.task.id, "bootstrap")
        )
        return dict(zip(terms, map(clinical.metrics, np.hsplit(means, len(terms))), strict=True))

    @property
    def equation_runs(self) -> pd.DataFrame:
        """Lines for runs.csv on the existing equations, which are evaluated here and not in cells."""
        lines = []
        for each in (outcome for outcome in self.outcomes.values() if outcome.method is None):
            status = {"": "ok", "unavailable": "unavailable"}.get(each.problem, "failed")
            reason = self.task.why_not(each.label) if self.task.lacks(each.label) else each.problem
            lines.append((self.grid.id, self.task.id, each.protocol, each.label, 1, status, reason))
        return pd.DataFrame(lines, columns=[*KEYS, "iteration", "status", "reason"])

    @property
    def note(self) -> str:
        """The rows used and left out."""
        first = read_record(data_folder(self.plan.folder, self.cells[0]))["rows"][0]
        if first["status"] != "ok":
            return f"No results: {first['reason']}"
        left_out = f"; {first['incomplete_rows']:,} more lack a value and are left out" * bool(
            first["incomplete_rows"]
        )
        return f"{self.task.label}: {first['rows']:,} rows{left_out}."

    def value(self, protocol: str, label: str, metric: str = "rmse") -> float | None:
        return self._values.get((protocol, label, metric))

    def scored(self, protocol: str) -> list[Outcome]:
        return [self.outcomes[key] for key in self._terms if key[0] == protocol]

    @cached_property
    def _values(self) -> dict[tuple[str, str, str], float]:
        return self.scores.set_index(["protocol", "method", "metric"])["value"].to_dict()

    @cached_property
    def _terms(self) -> dict[tuple[str, str], np.ndarray]:
        return {
            key: clinical.patient_terms(*predictions.to_numpy().T, stages=self.task.stages)
            for key, outcome in self.outcomes.items()
            if (predictions := outcome.predictions) is not None
        }

    def _data(self, protocol: str) -> tuple[pd.DataFrame, np.ndarray, str]:
        """The task's table, the numbers of the test rows of one split after another, and any problem."""
        folder = data_folder(self.plan.folder, (self.grid.id, self.task.id, protocol))
        rows = read_record(folder)["rows"]
        if rows[0]["status"] != "ok":
            return pd.DataFrame(), np.array([]), rows[0]["status"]
        splits = [read_table(table_path(folder, "test_rows", row["iteration"]))["row"] for row in rows]
        return read_table(folder / "table.csv"), np.concatenate(splits), ""

    def _predictions(self, table: pd.DataFrame, patients: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
        measured = table[self.task.target].to_numpy()[patients]
        return pd.DataFrame({"patient": patients, "measured": measured, "predicted": predicted})

    def _fitted(self, cell: TaskCell, table: pd.DataFrame, patients: np.ndarray) -> Outcome:
        folder, method = cell_folder(self.plan.folder, cell), self.plan.methods[cell.method]
        rows = read_record(folder)["rows"]
        if bad := [row["status"] for row in rows if row["status"] != "ok"]:
            problem = bad[0] if len(bad) == len(rows) else f"{bad[0]} in {len(bad)} of {len(rows)}"
            return Outcome(method.label, cell.protocol, method, rows, None, problem, {})
        parts = [
            read_table(table_path(folder, "predictions", row["iteration"]))["prediction"] for row in rows
        ]
        complexity = {
            name: float(np.median([row["details"][name] for row in rows]))
            for name in COMPLEXITIES
            if all(name in row["details"] for row in rows)
        }
        predictions = self._predictions(table, patients, np.concatenate(parts))
        return Outcome(method.label, cell.protocol, method, rows, predictions, "", complexity)

    def _existing(
        self, label: str, protocol: str, table: pd.DataFrame, patients: np.ndarray, problem: str
    ) -> Outcome:
        equation, predictions = self.task.equations[label], None
        if self.task.lacks(label):
            problem = "unavailable"
        elif not problem:
            try:
                predicted = equation.evaluate(table)[patients]
            except InputError:  # no piece covers some row
                predicted = np.array([np.nan])
            if np.isfinite(predicted).all():
                predictions = self._predictions(table, patients, predicted)
            else:
                problem = "undefined in some rows"
        return Outcome(label, protocol, None, [], predictions, problem, dict(equation_complexity(equation)))
