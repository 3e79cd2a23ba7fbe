"""How the kernels of this package are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that allocates nothing, which spares it all reference counting."""
    # numba notices edits to a function's own file only, but it also keys its cache on the name.
    function.__qualname__ += f"_{_VERSION:x}"
    options |= {"_nrt": False, "no_cfunc_wrapper": True}
    return njit(function, cache=True, error_model="numpy", **options)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that only other kernels may call. It compiles faster."""
    return kernel(function, no_cpython_wrapper=True)
