"""What the rules need from a plan: the settings of each job, whose change runs it again."""

import json
import math
import sys
from dataclasses import asdict
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from causym.bench.attempts import Attempts
from causym.bench.cell import SET_UP_LIMIT
from causym.bench.code_version import CodeVersions
from causym.bench.plan import Plan
from causym.bench.records import Row, cell_folder, data_folder
from causym.core.environments import Environment
from causym.core.errors import UnavailableError
from causym.core.files import write_text


class Jobs:
    """Settings are JSON text, which Snakemake compares faithfully. Labels and colours are not in them."""

    def __init__(self, plan: Plan, builds_environments: bool = False) -> None:
        self.plan = plan
        self.builds_environments = builds_environments or plan.build_envs
        self.code = CodeVersions()
        self._attempts = Attempts(plan.folder, plan.retry)
        self._checksums: dict[tuple[str, str], list[str]] = {}

    def data(self, experiment: str, dataset: str, size: int | str) -> str:
        """In a clinical experiment, `dataset` is a task and `size` a protocol."""
        job: dict[str, Any]
        if experiment in self.plan.task_experiments:
            task = self.plan.tasks[dataset]
            chosen = task.data
            job = {"runs": "causym.bench.clinical.splits:prepare_task", "task": dataset, "protocol": size}
            job["held_out"] = task.held_out if size == "held_out" else None
        else:
            chosen = self.plan.datasets[dataset]
            job = {"runs": "causym.bench.datasets:prepare_data", "dataset": dataset, "size": int(size)}
            job["iterations"] = self.plan.experiments[experiment].iterations
        if (experiment, dataset) not in self._checksums:
            self._checksums[experiment, dataset] = chosen.checksums()
        folder = data_folder(self.plan.folder, (experiment, dataset, size))
        job |= {
            "source": chosen.settings,
            "checksums": self._checksums[experiment, dataset],
            "code": self.code.of([job["runs"].partition(":")[0]]),
            "attempt": self._attempts.of(
                folder, lambda _: bool(chosen.public and chosen.public.within_reach())
            ),
        }
        return json.dumps(job)

    def cell(self, experiment: str, dataset: str, size: int | str, method: str) -> str:
        chosen = self.plan.methods[method]
        environments = [Environment(path) for path in chosen.environments]
        job: dict[str, Any]
        if experiment in self.plan.task_experiments:
            task = self.plan.tasks[dataset]
            job = {"runs": "causym.bench.clinical.trial:TaskTrial", "task": dataset, "protocol": size}
            entry = chosen.entries["regressor"]
            offered = {
                key: task.offered[key] for key in task.offered if key in entry.takes or not entry.is_native
            }
            job |= {"target": task.target, "offered": offered}
        else:
            job = {"runs": "causym.bench.trial:Trial", "dataset": dataset, "size": int(size)}
            job |= {
                "fallback": chosen.fallback,
                "causal_scores": self.plan.experiments[experiment].causal_scores,
            }
            if chosen.makes_table:
                simulated, cap = self.plan.datasets[dataset].is_simulated, self.plan.sinkhorn_rows
                job["sinkhorn_rows"] = min(int(size), cap) if simulated else cap
        sources = chosen.sources
        unused = ["causym.scores.sinkhorn"] * (not chosen.makes_table)
        unused += ["causym.bench.causal_scores"] * (not job.get("causal_scores"))
        sources += ["causym.bench.cell", "causym.bench.worker", job["runs"].partition(":")[0]]
        job |= {
            "steps": {role: asdict(step) for role, step in chosen.steps.items()},
            "environments": [environment.prefix.name for environment in environments],
            "time_limit": chosen.time_limit,
            "code": self.code.of(sources, unused),
        }

        def within_reach(row: Row) -> bool:
            built = (self.builds_environments or environment.is_ready for environment in environments)
            places = [str(Path.cwd()), *sys.path]
            return "needs" in row and (
                any(built) or bool(row["needs"] and PathFinder.find_spec(row["needs"], places))
            )

        folder = cell_folder(self.plan.folder, (experiment, dataset, size, method))
        return json.dumps(job | {"attempt": self._attempts.of(folder, within_reach)})

    def cell_minutes(self, experiment: str, dataset: str, size: int | str, method: str) -> int:
        """The run time to ask a cluster for: each iteration's limit, and some for imports and scoring."""
        if experiment in self.plan.task_experiments:
            iterations = self.plan.tasks[dataset].iterations(str(size))
        else:
            iterations = self.plan.experiments[experiment].iterations
        return math.ceil((SET_UP_LIMIT + iterations * (self.plan.methods[method].time_limit + 60)) / 60)

    def start(self) -> None:
        """Once for each run that has work to do, before its first job."""
        write_text(self.plan.folder / "config.yaml", self.plan.config_text)
        self._attempts.save()
        self._build_environments()

    def _build_environments(self) -> None:
        """One that cannot be built costs only its own cells."""
        methods = (self.plan.methods[cell.method] for cell in self.plan.all_cells)
        for path in dict.fromkeys(path for method in methods for path in method.environments):
            if self.builds_environments and not Environment(path).is_ready:
                print(f"Building {path} ...", file=sys.stderr)
                try:
                    Environment(path).build()
                except UnavailableError as error:
                    print(f"Error: {error}", file=sys.stderr)
