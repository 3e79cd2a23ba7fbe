"""How the kernels of this package are compiled and cached."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causym.core.compiled import cached_kernels

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

kernel = cached_kernels(Path(__file__).parent.glob("*.py"))


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that only other kernels may call. It compiles faster."""
    return kernel(function, no_cpython_wrapper=True)
