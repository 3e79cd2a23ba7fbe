"""Compiling numba kernels, and keeping their code on disk."""

import logging
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Counting references to every array in a tuple of arguments would cost more than most calls do.
NO_ALLOCATION: Mapping[str, Any] = MappingProxyType(
    {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
)


def cached(**options: Any) -> Callable[[Function], Function]:
    """numba's `njit`, with a cache wherever one can be written."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:
            _warn_once()
            return cast(Function, njit(**options)(function))

    return decorate


def cached_kernels(sources: Iterable[Path]) -> Callable[..., Any]:
    """A decorator for kernels that allocate nothing. Their code stays on disk until a source changes."""
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(sources)))

    def kernel(function: Callable[..., Any], **options: Any) -> Any:
        # numba notices edits to a function's own file only, but it also keys its cache on the name.
        function.__qualname__ += f"_{version:x}"
        return cached(**NO_ALLOCATION, **options)(function)

    return kernel


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "compiled code cannot be saved for the next run; set NUMBA_CACHE_DIR to a writable folder"
    )
