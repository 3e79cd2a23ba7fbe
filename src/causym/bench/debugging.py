"""Running one cell in this process, where a debugger can reach it."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

from causym.bench.datasets import prepare_data
from causym.bench.jobs import Jobs
from causym.bench.plan import Cell, Plan
from causym.bench.records import Row, read_record
from causym.bench.worker import run_iterations
from causym.core.errors import InputError, unknown_name


def run_alone(plan: Plan, cell: Cell, iteration: int | None) -> Iterator[Row]:
    """The cell's rows, as the workflow would find them. Errors are raised, and results/ is left alone."""
    for index, field in enumerate(Cell._fields):
        valid = {str(other[index]) for other in plan.cells if other[:index] == cell[:index]}
        if str(cell[index]) not in valid:
            raise unknown_name(field, str(cell[index]), valid)
    last = plan.experiments[cell.experiment].iterations
    if iteration is not None and not 1 <= iteration <= last:
        raise InputError(f"the iterations of {cell.experiment} run from 1 to {last}")

    jobs, threads = Jobs(plan), plan.methods[cell.method].threads
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(threads):
        folder = Path(scratch)
        prepare_data(json.loads(jobs.data(*cell[:3])) | {"iterations": iteration or last}, folder, _reraise)
        wanted = read_record(folder)["rows"][(iteration or 1) - 1 :]
        job = json.loads(jobs.cell(*cell))
        yield from run_iterations(job, wanted, folder, folder, threads, lambda _: None, _reraise)


def _reraise(error: Exception) -> Row:
    raise error
