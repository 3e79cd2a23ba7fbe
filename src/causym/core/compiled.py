"""Caching numba kernels that call kernels in other files."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from numba import njit

# Counting references to every array in a tuple of arguments would cost more than most calls do.
NO_ALLOCATION: Mapping[str, Any] = MappingProxyType(
    {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
)


def cached_kernels(sources: Iterable[Path]) -> Callable[..., Any]:
    """A decorator for kernels that allocate nothing. Their code stays on disk until a source changes."""
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(sources)))

    def kernel(function: Callable[..., Any], **options: Any) -> Any:
        # numba notices edits to a function's own file only, but it also keys its cache on the name.
        function.__qualname__ += f"_{version:x}"
        return njit(function, cache=True, **NO_ALLOCATION, **options)

    return kernel
