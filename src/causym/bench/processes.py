"""A process together with all that it started."""

import os
import time
from contextlib import suppress

import psutil


def cpu_seconds(pid: int) -> float:
    total = 0.0
    for process in _tree(pid):
        with suppress(psutil.Error):
            times = process.cpu_times()
            # psutil counts in hundredths of a second, which is longer than many fits take.
            own = time.process_time() if process.pid == os.getpid() else times.user + times.system
            total += own + times.children_user + times.children_system
    return total


def kill(pid: int) -> None:
    for process in _tree(pid):
        with suppress(psutil.Error):
            process.kill()


def _tree(pid: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [*process.children(recursive=True), process]
    except psutil.Error:
        return []
