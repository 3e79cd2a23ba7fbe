"""What this process has used so far."""

import re
import resource
import sys
import time
from pathlib import Path


def cpu_seconds() -> float:
    return time.process_time()


def peak_megabytes() -> float:
    if sys.platform == "linux":  # where getrusage would count the memory of the parent that forked us
        if peak := re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text()):
            return int(peak[1]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
