"""The one entry from Python into the kernels. Its machine code, and theirs, is cached on disk."""

from pathlib import Path

from causym.core.compiled import cached_kernels
from causym.discovery.miic.information import estimate
from causym.discovery.miic.layout import Ints, Sample, Workspace

_KERNEL_MODULES = ("nml", "layout", "memo", "labelling", "binning", "information")
_cached = cached_kernels(Path(__file__).with_name(f"{module}.py") for module in _KERNEL_MODULES)


def _run(sample: Sample, work: Workspace, columns: Ints) -> tuple[float, float, int]:
    return estimate(sample, work, columns)


run_estimate = _cached(_run, nogil=True)
