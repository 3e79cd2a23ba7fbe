"""The process that runs a cell's iterations, and reports to `cell.py` through a pipe."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name

from causym.bench.methods import is_reference
from causym.bench.processes import cpu_seconds, kill
from causym.bench.records import Job, Row, failure, new_row
from causym.core.engines import Engine
from causym.core.remote import ProcessLostError


def run_iterations(
    job: Job,
    iterations: Iterable[Row],
    data: Path,
    folder: Path,
    threads: int,
    announce: Callable[[str], None],
    on_error: Callable[[Exception], Row] = failure,
) -> Iterator[Row]:
    """For each of the data job's rows, a row with whatever was found before any error."""
    engines, versions = None, ""
    for given in iterations:
        row = new_row(given["iteration"])
        trial, start = None, None
        try:
            if engines is None:
                started = _start_engines(job, threads)
                versions = "; ".join(filter(None, (engine.prepare() for engine in started.values())))
                engines = started
            row["versions"] = versions
            trial = resolve_name(job["runs"])(job, engines, given, data)
            announce("method")
            start = cpu_seconds(os.getpid())
            trial.run(row)
        except Exception as error:
            row |= on_error(error)
            if isinstance(error, ProcessLostError):
                engines = None
        if trial is not None and start is not None:
            row["cpu_seconds"] = round(max(cpu_seconds(os.getpid()) - start, 0), 4)
            announce("scoring")
            try:
                trial.score(row, folder)
            except Exception as error:
                problem = on_error(error)
                if row["status"] == "ok":  # else this follows from the method's own error
                    row |= problem
        yield row


def _start_engines(job: Job, threads: int) -> dict[str, Engine]:
    return {
        role: Engine(role, step["name"], step["options"], threads, step["conda"])
        for role, step in job["steps"].items()
        if not is_reference(role, step["name"])
    }


def _die_with_supervisor(pipe: Connection) -> None:
    """It sends nothing after the task, so only its death makes the pipe readable."""
    pipe.poll(None)
    kill(os.getpid())


if __name__ == "__main__":
    pipe = Connection(int(sys.argv[1]))
    os.set_inheritable(pipe.fileno(), False)  # or a method's own children would hide this process's death
    task = pipe.recv()
    threading.Thread(target=_die_with_supervisor, args=[pipe], daemon=True).start()
    for finished in run_iterations(**task, announce=pipe.send):
        pipe.send(finished)
