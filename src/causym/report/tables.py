"""The tables that cover a whole run."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd

from causym.bench.plan import Plan
from causym.bench.records import cell_folder, data_folder, read_record
from causym.report import miic_sr_claims
from causym.report.claims import Evidence, judge
from causym.report.clinical import dasr_claims
from causym.report.clinical.results import SCORE_COLUMNS, TaskResults
from causym.report.results import Results
from causym.report.spreadsheet import write_csv


class Tables:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.grids = Results(plan, plan.cells)
        self.tasks = {
            task.id: TaskResults(plan, grid, task)
            for grid in plan.task_experiments.values()
            for task in grid.tasks
        }

    @cached_property
    def claims(self) -> pd.DataFrame:
        first = judge(
            miic_sr_claims.CLAIMS, lambda claim: Evidence(self.grids, claim.experiment, claim.dataset)
        )
        second = judge(dasr_claims.CLAIMS, lambda claim: dasr_claims.TaskEvidence(self.tasks, claim.dataset))
        return pd.concat([first, second], keys=["MIIC-SR", "DASR"], names=["paper"]).reset_index("paper")

    @cached_property
    def clinical(self) -> pd.DataFrame:
        return pd.concat(
            [each.scores for each in self.tasks.values()] or [pd.DataFrame(columns=SCORE_COLUMNS)]
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """For a clinical task, `dataset` is the task, and `protocol` takes the place of `size`."""
        parts = [
            Results(self.plan, self.plan.all_cells).runs,
            *(each.equation_runs for each in self.tasks.values()),
        ]
        runs = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        sizes = pd.to_numeric(runs["size"], errors="coerce")
        runs.insert(3, "protocol", runs["size"].where(sizes.isna()))
        return runs.assign(size=sizes).astype({"size": "Int64", "seed": "Int64"})

    @cached_property
    def versions(self) -> pd.DataFrame:
        """The number of data and cell jobs that ran with each version of each package."""
        cells, results = self.plan.all_cells, self.plan.folder
        folders = dict.fromkeys(
            place(results, cell) for cell in cells for place in (data_folder, cell_folder)
        )
        counts = Counter(pair for folder in folders for pair in read_record(folder)["versions"].items())
        return pd.DataFrame(
            [(*pair, jobs) for pair, jobs in sorted(counts.items())], columns=["package", "version", "jobs"]
        )


def write_tables(plan: Plan, paths: Mapping[str, str]) -> None:
    """`paths` maps each table's name to its file."""
    tables = Tables(plan)
    for name, path in paths.items():
        write_csv(getattr(tables if hasattr(Tables, name) else tables.grids, name), Path(path))
