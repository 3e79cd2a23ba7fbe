"""Checking where a command may write, and writing tables there."""

import gzip
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from causym.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_TEXT_TABLES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that is a folder, an input or another output."""
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        # A write replaces the file, which would destroy a pipe or a device.
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise InputError(f"{path} is not an ordinary file; give the name of one")
        if not (parent := next(each for each in path.absolute().parents if each.exists())).is_dir():
            raise InputError(f"cannot write {path}: {parent} is not a folder")
        if not os.access(parent, os.W_OK):
            raise InputError(f"cannot write {path}: {parent} is read-only")
        for other in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(f"writing {path} would overwrite {other}; choose another name")
        taken.append(path)


def check_table_name(path: Path | None) -> None:
    """Refuse, before any work, a name that asks for a format which cannot be written."""
    if path and path.suffix and not path.name.lower().endswith((*_TEXT_TABLES, ".parquet")):
        raise InputError(f"cannot write {path}: name a .csv, .tsv, .csv.gz, .tsv.gz or .parquet file")


def write_table(table: "pd.DataFrame", path: Path | None) -> None:
    """In the format that the name asks for, or as CSV to standard output."""
    from causym.core.files import atomic_path

    if path is None:
        _write_text(table, sys.stdout.buffer, ",")
        return
    check_table_name(path)
    name = path.name.lower()
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        if name.endswith(".parquet"):
            table.to_parquet(file, index=False)
        else:
            separator = "\t" if name.endswith((".tsv", ".tsv.gz")) else ","
            # With no name or time in the gzip header, a seed fixes every byte.
            packed = gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else file
            with packed:
                _write_text(table, packed, separator)


def _write_text(table: "pd.DataFrame", file: "IO[bytes] | gzip.GzipFile", separator: str) -> None:
    """With Arrow, which spells floats ten times as fast as pandas."""
    from pyarrow import Table, csv

    words = {name: "str" for name, column in table.items() if column.dtype.kind not in "biuf"}
    rows = Table.from_pandas(table.astype(words), preserve_index=False, nthreads=1)
    file.write(table.head(0).to_csv(index=False, sep=separator, lineterminator="\n").encode())
    csv.write_csv(rows, file, csv.WriteOptions(include_header=False, delimiter=separator))
    file.flush()
