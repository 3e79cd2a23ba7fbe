"""A pool of threads. The kernels release the interpreter lock, so they run side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads)  # starts no thread until it is used

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self._pool.map(function, items) if self.threads > 1 else map(function, items))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
