"""Running one cell in this process, where a debugger can reach it."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from causym.bench.jobs import Jobs
from causym.bench.plan import Plan
from causym.bench.records import Row, read_record
from causym.bench.worker import run_iterations
from causym.core.errors import InputError, unknown_name


def run_alone(plan: Plan, names: Sequence[str], iteration: int | None) -> Iterator[Row]:
    """The named cell's rows, as the workflow would find them. Errors are raised; results/ is left alone."""
    cells = plan.all_cells
    for index, name in enumerate(names):
        if name not in (valid := {str(cell[index]) for cell in cells}):
            raise unknown_name(cells[0]._fields[index], name, valid)
        cells = [cell for cell in cells if str(cell[index]) == name]
    [cell] = cells

    jobs, threads = Jobs(plan), plan.methods[cell.method].threads
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(threads):
        folder, data_job = Path(scratch), json.loads(jobs.data(*cell[:3]))
        resolve_name(data_job["runs"])(data_job, folder, _reraise)
        rows = read_record(folder)["rows"]
        if not (wanted := [row for row in rows if iteration in (None, row["iteration"])]):
            raise InputError(f"the iterations of this cell run from 1 to {len(rows)}")
        job = json.loads(jobs.cell(*cell))
        yield from run_iterations(job, wanted, folder, folder, threads, lambda _: None, _reraise)


def _reraise(error: Exception) -> Row:
    raise error
