"""Opening a user's file within the limits of size."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causym.core.errors import InputError

MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 20_000

GZIP_MARK = b"\x1f\x8b"
PARQUET_MARK = b"PAR1"
ZIP_MARK = b"PK\x03\x04"
XLS_MARK = b"\xd0\xcf\x11\xe0"


@contextmanager
def unreadable(form: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into one line."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or "it is damaged"
        raise InputError(f"cannot be read as {form}: {cause}") from None


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"its content exceeds the limit of {MAX_BYTES:,} bytes")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{columns:,} columns exceed the limit of {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,} columns exceed the limit of {MAX_CELLS:,} cells")


def read_bytes(path: str | Path) -> bytes:
    """The file's content, with one layer of gzip removed."""
    if "://" in str(path):
        raise InputError("only local files are read; download it first")
    with unreadable("a file", OSError, EOFError, zlib.error), Path(path).expanduser().open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MARK) else file
        content = stream.read(MAX_BYTES + 1)
    check_bytes(len(content))
    if content.startswith(GZIP_MARK):
        raise InputError("it is compressed twice; unpack it first")
    return content
