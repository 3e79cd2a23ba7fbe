"""The cell job. Its method runs in a worker process, so that a crash or a hang costs only one row."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

from causym.bench import processes
from causym.bench.records import Job, Row, new_row, read_record, write_record
from causym.core.errors import how_it_ended
from causym.core.threads import THREAD_VARIABLES

# Imports and compilation are not the method's work. They get its time limit, or this if it is longer.
SET_UP_LIMIT = 600


def run_cell(job: Job, data: Path, folder: Path, log: Path, threads: int = 1) -> None:
    prepared = read_record(data)["rows"]
    rows = {
        given["iteration"]: new_row(given["iteration"], given["status"], given["reason"])
        for given in prepared
        if given["status"] != "ok"
    }
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w", encoding="utf-8", buffering=1) as stream:
        while waiting := [given for given in prepared if given["iteration"] not in rows]:
            task = {"job": job, "data": data, "folder": folder, "threads": threads, "iterations": waiting}
            rows |= {row["iteration"]: row for row in _supervise(task, stream)}
        for iteration, row in sorted(rows.items()):
            print(f"iteration {iteration}: {row['status']} {row['reason']}".rstrip(), file=stream)
    write_record(folder, job, [rows[iteration] for iteration in sorted(rows)])


def _supervise(task: dict[str, Any], log: IO[str]) -> Iterator[Row]:
    """The rows of one worker, up to and including the iteration that it does not survive."""
    ours, theirs = Pipe()
    with theirs:
        worker = subprocess.Popen(
            [sys.executable, "-u", "-X", "faulthandler", "-m", "causym.bench.worker", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(task["threads"])) | {"PYTHONHASHSEED": "0"},
        )
    try:
        ours.send(task)
        for given in task["iterations"]:
            row, alive = _follow(worker, ours, given["iteration"], task["job"]["time_limit"])
            yield row
            if not alive:
                return
    finally:
        if worker.returncode is None:
            processes.kill(worker.pid)
        worker.wait()
        ours.close()


def _follow(
    worker: subprocess.Popen[bytes], pipe: Connection, iteration: int, time_limit: float
) -> tuple[Row, bool]:
    """One iteration's row, and whether the worker can go on. It announces each stage, then sends the row."""
    stage, cpu_before = "set-up", 0.0
    while True:
        limit = time_limit if stage == "method" else max(time_limit, SET_UP_LIMIT)
        deadline = time.monotonic() + limit
        # A child that the method forked keeps the pipe open, so the worker itself is watched too.
        while not pipe.poll(min(1.0, max(deadline - time.monotonic(), 0))):
            if worker.poll() is not None and not pipe.poll():
                return _lost(worker, iteration, stage), False
            if time.monotonic() >= deadline:
                spent = processes.cpu_seconds(worker.pid) - cpu_before if stage != "set-up" else 0.0
                reason = f"the {stage} passed its limit of {limit:g} s"
                return new_row(iteration, "timeout", reason, round(spent, 2)), False
        try:
            message = pipe.recv()
        except (EOFError, ConnectionError):
            return _lost(worker, iteration, stage), False
        if isinstance(message, dict):
            return message, True
        if (stage := message) == "method":
            cpu_before = processes.cpu_seconds(worker.pid)


def _lost(worker: subprocess.Popen[bytes], iteration: int, stage: str) -> Row:
    return new_row(iteration, "failed", f"the process {how_it_ended(worker.wait())} during the {stage}")
