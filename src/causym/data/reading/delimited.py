"""Splitting CSV and its kin into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from causym.core.errors import InputError
from causym.data.reading.files import check_shape
from causym.data.reading.grid import HEAD_ROWS, Grid, Row, columns_of, stored_bytes, table_start, trimmed

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also occur inside names and numbers


def delimited_grid(
    content: bytes, encoding: str, separator: str | None, header_line: int | None, footer_rows: int
) -> Grid:
    content = _as_utf8(content, encoding)
    separator = separator or _find_separator(content)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"the separator must be one character, such as ';', not {separator!r}")
    head = list(islice(_rows(content, separator, strict=False), HEAD_ROWS))
    above = table_start(head, header_line)
    start, width = head[above].line, len(head[above].cells)
    check_shape(content.count(b"\n") or content.count(b"\r"), width)
    content = content[sum(len(line.encode()) for line in islice(_lines(content), start - 1)) :]

    if columns := _plain_columns(content, separator, width):
        lines = start + np.arange(len(columns[0]))
    else:
        rows = _rectangular(list(_rows(content, separator, start)), separator, footer_rows)
        columns, lines = columns_of(rows), np.array([row.line for row in rows])
    return trimmed(Grid(columns, lines, head[:above], separator=separator))


def _as_utf8(content: bytes, encoding: str) -> bytes:
    advice = "save it as UTF-8, or set encoding (such as cp1252 or utf-16)"
    try:
        if encoding != "utf-8" or not content.isascii():  # spares two copies of a large file
            content = content.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {encoding} text; {advice}") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    if (position := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, position) + 1
        raise InputError(f"line {line} holds a NUL character, which is not text; remove it, or {advice}")
    return content


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _rows(content: bytes, separator: str, start: int = 1, strict: bool = True) -> Iterator[Row]:
    """The rows that are not empty."""
    reader = csv.reader(_lines(content), delimiter=separator, skipinitialspace=True, strict=strict)
    line = start
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = start + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} has a misplaced or unclosed quote, or a huge cell ({error})") from None


def _find_separator(content: bytes) -> str:
    """The separator that splits the largest share of the rows into equally many cells."""

    def head(separator: str) -> list[Row]:
        with suppress(InputError):
            return list(islice(_rows(content, separator, strict=False), HEAD_ROWS))
        return []

    def agreement(separator: str) -> float:
        rows = head(separator)  # a wrong one finds more, where quoted cells hold line breaks
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        return max(widths.values()) / len(rows) if widths else 0

    best = max(SEPARATORS, key=agreement)
    if agreement(best):
        return best
    # Spaces also occur within one column's cells, so they separate only numbers.
    rows = head(" ")
    numbers = sum(
        bool(re.fullmatch(r"[-+]?[\d.]+(e.*)?", cell, re.I)) for row in rows[-1:] for cell in row.cells
    )
    return " " if numbers > 1 and rows[0].filled > 1 else ","


def _plain_columns(content: bytes, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """The columns, many times faster than `_rows` gives them, if each line is one full, simply quoted row."""
    if separator == " ":
        return None
    quoted = b'"' in content
    names = [str(index) for index in range(width)]
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 23),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=quoted
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
    stored = (text for column in columns for text in stored_bytes(column))
    irregular = quoted and any(mark in text for text in map(bytes, stored) for mark in b'"\r\n')
    return None if irregular else columns


def _rectangular(rows: list[Row], separator: str, footer_rows: int) -> list[Row]:
    """The rows at one width. Above the footer, they may differ only by separators at their ends."""
    header, *body = rows[: max(1, len(rows) - footer_rows)]
    # Between commas, the extra cell could as well come from a decimal comma.
    if (
        body
        and separator != ","
        and all(
            row.cells[0] == str(number) and len(row.cells) == len(header.cells) + 1 and row.cells[-1]
            for number, row in enumerate(body, 1)
        )
    ):
        header.cells.insert(0, "")  # R's write.table puts no cell above its row numbers
    width = len(header.cells)
    named = max(index for index, cell in enumerate(header.cells, 1) if cell.strip())
    for line, cells in body:
        if len(cells) < named or any(map(str.strip, cells[width:])):
            raise InputError(
                f"line {line}, which starts with {cells[0][:40]!r}, has "
                f"{'fewer' if len(cells) < named else 'more'} cells than line {header.line} "
                f"({len(cells)}, not {width}); mend or remove it"
            )
    for _, cells in rows:
        cells[width:] = [""] * (width - len(cells))
    return rows
