"""How a command reports progress, warnings and failures."""

import argparse
import io
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from causym.core.errors import CausymError


def say(message: object) -> None:
    print(f"causym: {message}", file=sys.stderr, flush=True)


def progress(options: argparse.Namespace) -> Callable[[str], None]:
    return (lambda _: None) if options.quiet else say


@contextmanager
def plain_messages() -> Iterator[None]:
    """Warnings, and failures to read or write, as single lines. No line is logged twice."""
    logged: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in logged
        logged.add(record.getMessage())
        return new

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as in files, whatever the locale can spell
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("causym: warning: %(message)s"))
    handler.addFilter(is_new)
    logging.getLogger("causym").addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            yield
    except BrokenPipeError:  # the reader, such as head, has seen enough
        sys.stdout = None
    except OSError as error:
        raise CausymError(str(error)) from None
    except MemoryError:
        raise CausymError("there is not enough memory for so many rows") from None
    finally:
        logging.getLogger("causym").removeHandler(handler)
