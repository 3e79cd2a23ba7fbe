"""What the rules need from a plan: each job's folder, and the settings whose change runs it again."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from causym.bench.code_version import CodeVersions
from causym.bench.plan import Cell, Plan
from causym.bench.records import cell_folder, read_record


class Jobs:
    """Settings are JSON text, which Snakemake compares faithfully. Labels and colours are not in them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.code = CodeVersions()
        self._attempts: dict[Path, int] = {}

    def data(self, experiment: str, dataset: str, size: int | str) -> str:
        job = self._grid_point(experiment, dataset, size)
        public = self.plan.datasets[dataset].public
        # A set that was missing is looked for again without being asked.
        again = self.plan.retry or bool(public and public.within_reach())
        folder = self.plan.folder / "data" / experiment / dataset / str(size)
        code = self.code.of(["causym.bench.datasets"])
        return json.dumps({**job, "code": code, "attempt": self._attempt(folder, again)})

    def cell(self, experiment: str, dataset: str, size: int | str, method: str) -> str:
        chosen = self.plan.methods[method]
        job = self._grid_point(experiment, dataset, size) | {
            "method": method,
            "steps": {role: asdict(step) for role, step in chosen.steps.items()},
            "fallback": chosen.fallback,
            "time_limit": chosen.time_limit,
        }
        if chosen.makes_table:
            public = self.plan.datasets[dataset].public
            largest = max(int(size), public.rows - int(size)) if public else int(size)
            job["sample_rows"] = min(int(size), self.plan.sinkhorn_rows)
            job["reference_rows"] = min(largest, self.plan.sinkhorn_rows)
        unused = [] if chosen.makes_table else ["causym.scores.sinkhorn"]
        code = self.code.of(["causym.bench.cell", "causym.bench.worker", *chosen.modules], unused)
        folder = cell_folder(self.plan.folder, Cell(experiment, dataset, int(size), method))
        return json.dumps({**job, "code": code, "attempt": self._attempt(folder, self.plan.retry)})

    def _grid_point(self, experiment: str, dataset: str, size: int | str) -> dict[str, Any]:
        return {
            "experiment": experiment,
            "dataset": dataset,
            "source": self.plan.datasets[dataset].settings,
            "size": int(size),
            "iterations": self.plan.experiments[experiment].iterations,
        }

    def _attempt(self, folder: Path, again: bool) -> int:
        """The number that the job last ran under, or the next one to make Snakemake run it again."""
        if folder not in self._attempts:  # read once: the job will replace the record
            try:
                record = read_record(folder)
            except FileNotFoundError:
                self._attempts[folder] = 1
            else:
                failed = any(row["status"] != "ok" for row in record["rows"])
                self._attempts[folder] = record["job"]["attempt"] + (again and failed)
        return self._attempts[folder]
