"""The cell job. Its method runs in a worker process, so that a crash or a hang costs only one row."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

import psutil

from causym.bench.records import Job, Row, new_row, read_record, write_record

# Imports, compilation and scoring are not the method's work, so they have a limit of their own.
OVERHEAD_LIMIT = 3600
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")


def run_cell(job: Job, data: Path, folder: Path, log: Path, threads: int = 1) -> None:
    prepared = read_record(data)["rows"]
    rows = {row["iteration"]: row for row in prepared if row["status"] != "ok"}
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w", encoding="utf-8", buffering=1) as stream:
        while waiting := [row["iteration"] for row in prepared if row["iteration"] not in rows]:
            task = {"job": job, "data": data, "folder": folder, "threads": threads, "iterations": waiting}
            rows |= {row["iteration"]: row for row in _supervise(task, stream)}
        for iteration, row in sorted(rows.items()):
            print(f"iteration {iteration}: {row['status']} {row['reason']}".rstrip(), file=stream)
    write_record(folder, job, [rows[iteration] for iteration in sorted(rows)])


def _supervise(task: dict[str, Any], log: IO[str]) -> Iterator[Row]:
    """The rows of one worker, up to and including the iteration that it does not survive."""
    limits = {f"{library}_NUM_THREADS": str(task["threads"]) for library in _THREAD_VARIABLES}
    ours, theirs = Pipe()
    with theirs:
        worker = psutil.Popen(
            [sys.executable, "-u", "-X", "faulthandler", "-m", "causym.bench.worker", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | limits | {"VECLIB_MAXIMUM_THREADS": str(task["threads"]), "PYTHONHASHSEED": "0"},
        )
    try:
        ours.send(task)
        for iteration in task["iterations"]:
            row, alive = _follow(worker, ours, iteration, task["job"]["time_limit"])
            yield row
            if not alive:
                return
    finally:
        ours.close()
        _kill(worker)


def _follow(worker: psutil.Popen, pipe: Connection, iteration: int, time_limit: float) -> tuple[Row, bool]:
    """One iteration's row, and whether the worker can go on. It announces each stage, then sends the row."""
    stage, cpu_before = "set-up", None
    while True:
        limit = time_limit if stage == "method" else OVERHEAD_LIMIT
        if not pipe.poll(limit):
            spent = 0.0 if cpu_before is None else sum(worker.cpu_times()[:4]) - cpu_before
            return new_row(iteration, "timeout", f"the {stage} passed its limit of {limit:g} s", spent), False
        try:
            message = pipe.recv()
        except (EOFError, ConnectionError):
            code = worker.wait()
            cause = f"was stopped ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
            return new_row(iteration, "failed", f"the process {cause} during the {stage}"), False
        if isinstance(message, dict):
            return message, True
        stage = message
        if stage == "method":
            with suppress(psutil.Error):
                cpu_before = sum(worker.cpu_times()[:4])


def _kill(worker: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in [*worker.children(recursive=True), worker]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    worker.wait()
