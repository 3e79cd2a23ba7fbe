"""What the rules need from a plan: the settings of each job, whose change runs it again."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from causym.bench.code_version import CodeVersions
from causym.bench.plan import Cell, Plan
from causym.bench.records import Row, cell_folder, data_folder, read_record
from causym.core.environments import Environment
from causym.core.errors import UnavailableError


class Jobs:
    """Settings are JSON text, which Snakemake compares faithfully. Labels and colours are not in them."""

    def __init__(self, plan: Plan, builds_environments: bool = False) -> None:
        self.plan = plan
        self.builds_environments = builds_environments
        self.code = CodeVersions()
        self._attempts: dict[Path, int] = {}
        self._checksums: dict[str, list[str]] = {}

    def data(self, experiment: str, dataset: str, size: int | str) -> str:
        chosen = self.plan.datasets[dataset]
        if dataset not in self._checksums:
            self._checksums[dataset] = chosen.checksums()
        folder = data_folder(self.plan.folder, (experiment, dataset, size))
        job = {
            "dataset": dataset,
            "size": int(size),
            "iterations": self.plan.experiments[experiment].iterations,
            "source": chosen.settings,
            "checksums": self._checksums[dataset],
            "code": self.code.of(["causym.bench.datasets"]),
            "attempt": self._attempt(folder, lambda _: bool(chosen.public and chosen.public.within_reach())),
        }
        return json.dumps(job)

    def cell(self, experiment: str, dataset: str, size: int | str, method: str) -> str:
        chosen = self.plan.methods[method]
        environments = [Environment(path) for path in chosen.environments]
        job: dict[str, Any] = {
            "dataset": dataset,
            "size": int(size),
            "steps": {role: asdict(step) for role, step in chosen.steps.items()},
            "environments": [environment.prefix.name for environment in environments],
            "fallback": chosen.fallback,
            "time_limit": chosen.time_limit,
        }
        if chosen.makes_table:
            simulated, cap = self.plan.datasets[dataset].is_simulated, self.plan.sinkhorn_rows
            job["sinkhorn_rows"] = min(int(size), cap) if simulated else cap
        sources = [source for entry in chosen.entries.values() for source in entry.sources]
        unused = [] if chosen.makes_table else ["causym.scores.sinkhorn"]
        job["code"] = self.code.of(["causym.bench.cell", "causym.bench.worker", *sources], unused)

        def within_reach(row: Row) -> bool:
            built = (self.builds_environments or environment.is_ready for environment in environments)
            places = [str(Path.cwd()), *sys.path]
            return "needs" in row and (
                any(built) or bool(row["needs"] and PathFinder.find_spec(row["needs"], places))
            )

        folder = cell_folder(self.plan.folder, Cell(experiment, dataset, int(size), method))
        return json.dumps(job | {"attempt": self._attempt(folder, within_reach)})

    def build_environments(self) -> None:
        """One that cannot be built costs only its own cells."""
        methods = (method for experiment in self.plan.experiments.values() for method in experiment.methods)
        for path in dict.fromkeys(path for method in methods for path in method.environments):
            if self.builds_environments and not Environment(path).is_ready:
                print(f"Building {path} ...", file=sys.stderr)
                try:
                    Environment(path).build()
                except UnavailableError as error:
                    print(f"Error: {error}", file=sys.stderr)

    def _attempt(self, folder: Path, within_reach: Callable[[Row], bool]) -> int:
        """The number that the job last ran under, or the next one to make Snakemake run it again.

        What was unavailable runs again unasked, once it is within reach.
        """

        def again(row: Row) -> bool:
            return row["status"] != "ok" and (
                self.plan.retry or (row["status"] == "unavailable" and within_reach(row))
            )

        if folder not in self._attempts:  # read once: the job will replace the record
            try:
                record = read_record(folder)
                self._attempts[folder] = record["job"]["attempt"] + any(map(again, record["rows"]))
            except FileNotFoundError:
                self._attempts[folder] = 1
        return self._attempts[folder]
