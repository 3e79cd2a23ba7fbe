"""The process that runs a cell's iterations, and reports to `cell.py` through a pipe."""

import os
import resource
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from causym.bench.records import Job, Row, failure, new_row
from causym.bench.trial import Trial, load_engines


def run_iteration(
    job: Job, iteration: int, data: Path, folder: Path, threads: int, announce: Callable[[str], None]
) -> Row:
    """A row with whatever was found before any error."""
    row = new_row(iteration)
    try:
        trial = Trial(job, iteration, data, threads)
        announce("method")
        start = _cpu_seconds()
        try:
            trial.run(row)
        except Exception as error:
            row |= failure(error)
        row["cpu_seconds"] = round(_cpu_seconds() - start, 4)
        announce("scoring")
        trial.score(row, folder)
    except Exception as error:
        problem = failure(error)
        if row["status"] == "ok":  # else this follows from the method's own error
            row |= problem
    return row


def _cpu_seconds() -> float:
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usage)


def _serve(pipe: Connection) -> None:
    os.set_inheritable(pipe.fileno(), False)  # or a method's own children would hide this process's death
    task = pipe.recv()
    job = task["job"]
    try:
        load_engines(job)
    except Exception as error:
        problem = failure(error)
        for iteration in task["iterations"]:
            pipe.send(new_row(iteration) | problem)
        return
    for iteration in task["iterations"]:
        pipe.send(run_iteration(job, iteration, task["data"], task["folder"], task["threads"], pipe.send))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
