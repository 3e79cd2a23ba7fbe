"""Options and manners that the commands on a user's table share."""

import argparse
import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causym.core.errors import CausymError, InputError

if TYPE_CHECKING:
    import pandas as pd

_READING: dict[str, dict[str, Any]] = {
    "sheet": {"help": "the sheet of an Excel file"},
    "encoding": {"default": "utf-8", "help": "of a text file (default: utf-8)"},
    "separator": {"help": "between cells, if it cannot be told"},
    "decimal": {"help": "'.' or ','"},
    "date_format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y"},
    "header_line": {"type": int, "metavar": "LINE", "help": "counted from 1"},
    "footer_rows": {"type": int, "metavar": "ROWS", "help": "to leave out at the end"},
    "text": {"action": "append", "default": [], "metavar": "COLUMN", "help": "read it as categories"},
    "missing": {"action": "append", "default": [], "metavar": "MARKER", "help": "also means missing"},
}


def add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, help="a CSV, TSV, Excel or Parquet file")
    group = parser.add_argument_group("reading the table")
    for name, settings in _READING.items():
        spellings = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        group.add_argument(*spellings, **settings)


def read_table(options: argparse.Namespace) -> "pd.DataFrame":
    from causym.data.reading import read_user_table

    return read_user_table(options.table, **{name: getattr(options, name) for name in _READING})


def add_search(parser: argparse.ArgumentParser) -> None:
    """The options of finding a graph."""
    parser.add_argument("--method", default="equations", help="that finds the graph (default: equations)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    group = parser.add_argument_group("what you know (each may be repeated)")
    many: dict[str, Any] = {"action": "append", "default": []}
    for flag in ("require", "forbid"):
        group.add_argument(f"--{flag}", nargs=2, metavar=("PARENT", "CHILD"), help=f"{flag} an arrow", **many)
    group.add_argument("--tier", nargs="+", metavar="COLUMN", help="no arrow goes to an earlier tier", **many)
    group.add_argument("--keep", metavar="COLUMN", help="use it though it looks like an identifier", **many)
    group.add_argument("--drop", metavar="COLUMN", help="leave it out", **many)


def read_search(options: argparse.Namespace, table: "pd.DataFrame") -> tuple["pd.DataFrame", dict[str, Any]]:
    """The table without the dropped columns, and the user's knowledge as arguments of `fit`."""
    from causym.data.reading import match_column

    def matched(names: Iterable[str]) -> list[str]:
        return [match_column(name, table.columns) for name in names]

    table = table.drop(columns=matched(options.drop))
    groups = {"required": options.require, "forbidden": options.forbid, "tiers": options.tier}
    knowledge = {name: list(map(matched, group)) for name, group in groups.items()}
    return table, {**knowledge, "keep": matched(options.keep)}


def assignments(flag: str, texts: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Each `COLUMN=TEXT`. Either side may hold an equals sign."""
    from causym.data.reading.names import folded, match_column

    columns, found = list(columns), {}
    for text in texts:
        splits = [(text[:index], text[index + 1 :]) for index, sign in enumerate(text) if sign == "="]
        if not splits:
            raise InputError(f"{flag} takes a column, '=' and a value, not {text!r}")
        known = [split for split in splits if folded(split[0]) in map(folded, columns)]
        name, value = known[-1] if known else splits[0]
        if (column := match_column(name, columns)) in found:
            raise InputError(f"{flag} is given twice for {column!r}")
        found[column] = value.strip()
    return found


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that is a folder, an input or another output."""
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        if not (parent := next(each for each in path.absolute().parents if each.exists())).is_dir():
            raise InputError(f"cannot write {path}: {parent} is not a folder")
        for other in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(f"writing {path} would overwrite {other}; choose another name")
        taken.append(path)


def write_table(table: "pd.DataFrame", path: Path | None) -> None:
    """In the format that the name asks for, or as CSV to standard output."""
    from causym.core.files import atomic_path

    if path is None:
        table.to_csv(sys.stdout, index=False)
        return
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if suffixes[-1:] in ([".xlsx"], [".xls"]):
        raise InputError(f"cannot write {path}: name a .csv, .tsv or .parquet file")
    with atomic_path(path) as scratch:
        if suffixes[-1:] == [".parquet"]:
            table.to_parquet(scratch, index=False)
        else:
            table.to_csv(scratch, index=False, sep="\t" if ".tsv" in suffixes else ",")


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
    except KeyboardInterrupt:
        raise CausymError("interrupted") from None
    except MemoryError:
        raise CausymError("there is not enough memory for so many rows") from None
    finally:
        logging.getLogger("causym").removeHandler(handler)
