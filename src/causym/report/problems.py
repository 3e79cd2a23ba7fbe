"""What went wrong in a run, in a few lines."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from causym.bench.plan import Plan
from causym.bench.records import cell_folder, read_record
from causym.core.errors import CausymError
from causym.core.files import write_text


def problems(plan: Plan) -> tuple[list[str], list[str]]:
    """Lines on the iterations that failed or timed out, and on what is missing, among the finished cells."""
    missing: dict[str, int] = defaultdict(int)
    failed: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for cell in plan.all_cells:
        try:
            rows = read_record(cell_folder(plan.folder, cell))["rows"]
        except FileNotFoundError:
            continue
        for row in rows:
            if row["status"] == "unavailable":
                missing[row["reason"]] += 1
            elif row["status"] != "ok":
                failed[cell.method, str(cell[1]), row["status"]].append(row["reason"])
    return (
        [
            f"{method} on {dataset}: {_iterations(len(reasons))} with status {status}, first: {reasons[0]}"
            for (method, dataset, status), reasons in failed.items()
        ],
        [
            *_lacking_columns(plan),
            *(f"{_iterations(count)} did not run: {reason}" for reason, count in missing.items()),
        ],
    )


def _lacking_columns(plan: Plan) -> Iterator[str]:
    for task in (task for grid in plan.task_experiments.values() for task in grid.tasks):
        if lacking := [label for label in task.equations if task.lacks(label)]:
            names = " or ".join(sorted({name for label in lacking for name in task.lacks(label)}))
            yield (
                f"{len(lacking)} of the existing equations of {task.id} are unavailable: it has no "
                f"column {names}. With a table that has them, "
                f"set tasks.{task.id}.file and .columns (docs/clinical.md)."
            )


def closing_lines(plan: Plan) -> str:
    failed, missing = problems(plan)
    retry = ["Run these again with --config retry=true."] if failed else []
    return "\n".join([f"Results are in {plan.folder}/.", *failed, *retry, *missing])


def require_all_ok(plan: Plan, mark: str | Path) -> None:
    failed, missing = problems(plan)
    if failed or missing:
        raise CausymError("the config is strict, and not every iteration is ok")
    write_text(mark, "Every iteration is ok.\n")


def _iterations(count: int) -> str:
    return f"{count} iteration{'s' * (count != 1)}"
