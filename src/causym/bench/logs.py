"""A job's log file."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from causym.core.errors import CausymError


@contextmanager
def logged(path: str | Path) -> Iterator[None]:
    """Send what is printed to `path`. An error goes there in full, and to the terminal too."""
    with Path(path).open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            if isinstance(error, CausymError):
                sys.exit(f"Error: {error}")
            raise
