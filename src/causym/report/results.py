"""The rows of finished cells, as tidy tables."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import pandas as pd

from causym.bench.clinical.tasks import TaskCell
from causym.bench.grids import Cell
from causym.bench.plan import Plan
from causym.bench.records import Row, cell_folder, data_folder, read_record
from causym.formula import Formula, parse
from causym.report.spreadsheet import equation_text

KEYS = list(Cell._fields)


class Results:
    def __init__(self, plan: Plan, cells: Iterable[Cell | TaskCell]) -> None:
        self.plan = plan
        self.rows: dict[Cell | TaskCell, list[Row]] = {
            cell: read_record(cell_folder(plan.folder, cell))["rows"] for cell in cells
        }

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Every iteration. `log` is relative to the results folder."""
        return self._table(
            ["engine", "versions", "seed", "status", "reason", "extension", "cpu_seconds", "log"],
            lambda cell, row: [
                (
                    self.plan.methods[cell.method].engine,
                    *(
                        row.get(key)
                        for key in ("versions", "seed", "status", "reason", "extension", "cpu_seconds")
                    ),
                    "/".join(["logs", "cells", *map(str, cell)]) + ".log",
                )
            ],
        ).astype({"seed": "Int64"})

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._table(
            ["metric", "node", "value"],
            lambda _, row: [(each["metric"], each["node"], each["value"]) for each in row.get("scores", ())],
        ).astype({"value": float})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Median and quartiles of each score, over the `count` iterations that have it."""
        return self.summarised(self.scores)

    def summarised(self, scores: pd.DataFrame) -> pd.DataFrame:
        values = scores.groupby([*KEYS, "metric", "node"], sort=False)["value"]
        columns = {"median": values.median(), "q1": values.quantile(0.25), "q3": values.quantile(0.75)}
        summary = pd.DataFrame({**columns, "mean": values.mean(), "count": values.count()}).reset_index()
        return summary.assign(engine=[self.plan.methods[method].engine for method in summary["method"]])

    def first_draw(self, cell: Cell) -> Row:
        """The data job's row for the first iteration, with its true graph and model."""
        return read_record(data_folder(self.plan.folder, cell))["rows"][0]

    @cached_property
    def equations(self) -> pd.DataFrame:
        """`used` is false for an equation that was set aside because it would close a cycle."""

        def entries(_: Cell, row: Row) -> Iterator[tuple[Any, ...]]:
            for node, text in row.get("equations", {}).items():
                yield node, equation_text(text), node not in row["set_aside"]

        return self._table(["node", "equation", "used"], entries)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The graphs as found, before any extension to a DAG."""
        kinds = {"arrows": "arrow", "undirected": "undirected", "bidirected": "bidirected"}
        return self._table(
            ["source", "target", "kind"],
            lambda _, row: [
                (*pair, kinds[key]) for key in kinds for pair in row.get("graph", {}).get(key, ())
            ],
        )

    def _table(self, columns: list[str], entries: Any) -> pd.DataFrame:
        lines = [
            (*cell, row["iteration"], *entry)
            for cell, rows in self.rows.items()
            for row in rows
            for entry in entries(cell, row)
        ]
        return pd.DataFrame(lines, columns=[*KEYS, "iteration", *columns])


def score(row: Row, metric: str, node: str = "") -> float | None:
    matches = (each for each in row.get("scores", ()) if (each["metric"], each["node"]) == (metric, node))
    return next((each["value"] for each in matches), None)


def typical(rows: list[Row]) -> Row:
    """The first iteration with the most frequent graph. The first of all could be a rare one."""
    graphs = [row.get("graph") for row in rows]
    return rows[graphs.index(max(graphs, key=graphs.count))]


def found_formula(row: Row, node: str) -> Formula | None:
    """The node's formula, whether or not the model could use it. A root and a black box have none."""
    if node not in row.get("equations", ()) or node in row["black_boxes"]:
        return None
    return parse(row["equations"][node])
