"""How every benchmark measures time and memory, and prints them."""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from causym.core.threads import THREAD_VARIABLES

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")


def cpu_seconds() -> float:
    """Of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(function: Callable[..., T], /, *arguments: Any, **options: Any) -> tuple[T, float]:
    """The result of the call, and its CPU seconds."""
    start = cpu_seconds()
    return function(*arguments, **options), cpu_seconds() - start


def median_timed(function: Callable[..., T], /, *arguments: Any, **options: Any) -> tuple[T, float]:
    """The same for a call too short to time once: the median of five."""
    return sorted((timed(function, *arguments, **options) for _ in range(5)), key=lambda run: run[1])[2]


def run_program(command: Sequence[object], folder: Path | None = None) -> str:
    """What a program prints, run on one thread. If it fails, the error holds the end of its messages."""
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, env=os.environ | _ONE_THREAD)
    if done.returncode:
        raise ChildProcessError(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def chosen_features(description: str, features: Collection[str]) -> Iterator[str]:
    """Those named on the command line, or all. Each is announced as its turn comes."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"of {', '.join(features)}")
    names = parser.parse_args().features or features
    if unknown := [name for name in names if name not in features]:
        parser.error(f"no feature is named {unknown[0]!r}: choose from {', '.join(features)}")
    for name in names:
        print(f"timing {name}", file=sys.stderr)
        yield name


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table that is aligned in a terminal, and can be pasted into the docs."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (header, ["-" * width for width in widths], *rows)
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def rounded(value: float) -> str:
    """Two significant digits, or a whole number."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"
