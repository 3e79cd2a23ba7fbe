"""The one entry from Python into the kernels. Its machine code, and theirs, is cached on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path

from numba import njit

from causym.discovery.miic.information import estimate
from causym.discovery.miic.layout import NO_ALLOCATION, Ints, Sample, Workspace

_KERNEL_MODULES = ("nml", "layout", "memo", "labelling", "binning", "information")


def _entry() -> Callable[[Sample, Workspace, Ints], tuple[float, float, int]]:
    # numba notices edits to this file only, but it also keys its cache on the variables of a closure.
    sources = (Path(__file__).with_name(f"{module}.py").read_bytes() for module in _KERNEL_MODULES)
    version = zlib.crc32(b"".join(sources))

    @njit(cache=True, nogil=True, **NO_ALLOCATION)
    def run(sample: Sample, work: Workspace, columns: Ints) -> tuple[float, float, int]:
        _ = version
        return estimate(sample, work, columns)

    return run


run_estimate = _entry()
