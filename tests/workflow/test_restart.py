import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

CONFIG = """
name: whole
methods: {stalling: {discovery: stalling.py:find}}
experiments:
  trial: {datasets: [symprod], sizes: [200], iterations: 2, methods: [miic, stalling], figures: {}}
"""
# While the file `stall` exists, it hangs in its second iteration, after a row is done.
STALLING = """
import os, time
from pathlib import Path

seen = []

def find(table):
    seen.append(table)
    if len(seen) == 2 and Path("stall").exists():
        Path("pid").write_text(str(os.getpid()))
        Path("pid").rename("stalled")
        time.sleep(600)
    return [("X0", table.corr()["X0"].drop("X0").idxmax())]
"""


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it did not happen in five minutes")


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_killed_run_restarts_and_gives_the_same_tables(project):
    project.write("run.yaml", CONFIG)
    project.write("stalling.py", STALLING)
    project.snakemake("tables", "--configfile", "run.yaml")

    # The run to be killed is set up by the config that the first one recorded.
    again = ("tables", "--configfile", "results/whole/config.yaml", "--config", "name=killed")
    project.write("stall", "")
    run = subprocess.Popen([sys.executable, "-m", "snakemake", "--cores", "2", *again], cwd=project.folder)
    try:
        wait_until(lambda: (project.folder / "stalled").exists() or run.poll() is not None)
        worker = psutil.Process(int((project.folder / "stalled").read_text()))
        run.send_signal(signal.SIGSTOP)  # or it might start a job that the list lacks
        jobs = set(psutil.Process(run.pid).children(recursive=True)) - {worker}
    finally:
        run.kill()
        run.wait()
    for job in jobs:
        with suppress(psutil.NoSuchProcess):
            job.kill()
    wait_until(lambda: has_ended(worker))  # it was spared, and must notice by itself
    assert not (project.folder / "results/killed/tables").exists()

    (project.folder / "stall").unlink()
    project.snakemake(*again, "--unlock")
    project.snakemake(*again)
    for name in ("claims", "scores", "summary", "edges", "runs", "versions"):
        whole, killed = (
            project.table(run, name).drop(columns="cpu_seconds", errors="ignore")
            for run in ("whole", "killed")
        )
        assert len(whole)
        assert whole.equals(killed), name
    assert set(project.table("killed", "runs")["status"]) == {"ok"}
