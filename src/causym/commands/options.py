"""Options that the commands on a user's table share."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causym.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}
_READING: dict[str, dict[str, Any]] = {
    "sheet": {"help": "the sheet of an Excel file"},
    "encoding": {"default": "utf-8", "help": "of a text file (default: utf-8)"},
    "separator": {
        "type": lambda text: _SEPARATORS.get(text, text),
        "help": "between cells, such as ';' or tab",
    },
    "decimal": {"help": "'.' or ','"},
    "date_format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y"},
    "header_line": {"type": int, "metavar": "LINE", "help": "counted from 1"},
    "footer_rows": {"type": int, "metavar": "ROWS", "help": "to leave out at the end"},
    "text": {"action": "append", "default": [], "metavar": "COLUMN", "help": "read it as categories"},
    "missing": {"action": "append", "default": [], "metavar": "MARKER", "help": "also means missing"},
}


def add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, help="a CSV, TSV, Excel or Parquet file")
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table")
    for name, settings in _READING.items():
        spellings = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        group.add_argument(*spellings, **settings)


def read_table(options: argparse.Namespace, path: Path | None = None) -> "pd.DataFrame":
    from causym.data.reading import read_user_table

    return read_user_table(path or options.table, **{name: getattr(options, name) for name in _READING})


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

    dropped = [match_column(name, table.columns) for name in options.drop]

    def matched(names: Iterable[str]) -> list[str]:
        columns = [match_column(name, table.columns) for name in names]
        if both := [name for name in columns if name in dropped]:
            raise InputError(f"{both[0]!r} is dropped, so no other option can name it")
        return columns

    groups = {"required": options.require, "forbidden": options.forbid, "tiers": options.tier}
    knowledge = {name: list(map(matched, group)) for name, group in groups.items()}
    return table.drop(columns=dropped), {**knowledge, "keep": matched(options.keep)}


def assignments(flag: str, texts: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """Each `COLUMN=TEXT`. Either side may hold an equals sign."""
    from causym.data.reading.names import fits_a_column, match_column

    columns, found = list(columns), {}
    for text in texts:
        splits = [(text[:index], text[index + 1 :]) for index, sign in enumerate(text) if sign == "="]
        if not splits:
            raise InputError(f"{flag} takes a column, '=' and a value, not {text!r}")
        known = [split for split in splits if fits_a_column(split[0], columns)]
        name, value = known[-1] if known else splits[0]
        if (column := match_column(name, columns)) in found:
            raise InputError(f"{flag} is given twice for {column!r}")
        found[column] = value.strip()
    return found
