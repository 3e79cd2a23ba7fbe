"""Keeping BLAS to one thread: more would change the order of summation, and our matrices are small."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

THREAD_VARIABLES = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
)


def one_blas_thread() -> AbstractContextManager[object]:
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than an easy fit."""
    return ThreadpoolController()
