"""Telling a table's header and data from what people put around them."""

import logging
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError
from causym.data.reading.cells import count, joined, matches, mostly, without
from causym.data.reading.dates import DATE_LIKE
from causym.data.reading.grid import HEAD_ROWS, Grid, is_blank
from causym.data.reading.names import tidy_name
from causym.data.reading.numbers import NUMBER_LIKE

SUMMARY_WORD = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median)( ?\(.*\))?:?", re.I)
YEAR = r"(?:19|20)\d\d"
FOOTER_ADVICE = "remove it, or set footer_rows to the number of rows to leave out (0 keeps all)"


def check_distinct(names: list[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(f"{times} columns are named {name!r}")


def named_columns(grid: Grid, source: object) -> dict[str, pa.ChunkedArray]:
    """The cells below each name of the first row, without row labels and unnamed empty columns."""
    columns = []
    for position, (name, cells) in enumerate(zip(grid.row(0), grid.rows(1).columns, strict=True), 1):
        if name and not re.fullmatch(r"Unnamed: 0(\.\d+)?", name):
            columns.append((tidy_name(name), cells))
        elif is_blank(cells):
            continue
        elif not columns and _are_row_labels(cells):
            logging.getLogger(__name__).warning(
                "%s: column %d has no name, and is left out as row labels", source, position
            )
        else:
            raise InputError(
                f"{grid.place(0)}: column {position} has values but no name; "
                "name it, or set header_line if the names are on another line"
            )
    check_distinct([name for name, _ in columns])
    return dict(columns)


def _are_row_labels(cells: pa.ChunkedArray) -> bool:
    """Whether pandas or R may have written the cells as an index: whole numbers, or distinct text."""
    if pc.all(pc.ascii_is_decimal(cells)).as_py():
        return True
    return len(cells.unique()) == len(cells) and not mostly(cells, NUMBER_LIKE)


def check_has_header(grid: Grid, missing: tuple[str, ...]) -> None:
    """Refuse a first row that has values, not names, above all columns of numbers and dates."""
    value = f"{NUMBER_LIKE}|{DATE_LIKE}|true|false"
    head = [without(cells, missing) for cells in grid.rows(0, HEAD_ROWS).columns]
    valued = [cells for cells in head if cells[0].is_valid and mostly(cells[1:], value)]
    tops = joined(cells[:1] for cells in valued)
    if not len(tops) or count(matches(tops, value)) < len(tops):
        return
    names = tops.to_pylist()
    years = count(matches(tops, YEAR)) == len(names) and not any(mostly(c[1:], YEAR) for c in valued)
    positions = len(names) > 2 and names == [str(index) for index in range(len(names))]
    if not (years or positions):
        raise InputError(
            f"{grid.place(0)} holds values such as {names[0]!r}, not column names; "
            f"add a header, or set header_line to {grid.lines[0]} if these are the names"
        )


def check_no_footer(body: Grid) -> None:
    """Refuse a labelled summary or a note in the last rows."""
    for index in range(max(1, len(body) - 5), len(body)):
        row = body.row(index)
        label, cells = next(pair for pair in zip(row, body.columns, strict=True) if pair[0])
        if SUMMARY_WORD.fullmatch(label) and count(pc.equal(cells, label)) == 1:
            raise InputError(f"{body.place(index)} is a summary ({label!r}), not data; {FOOTER_ADVICE}")
        alone = sum(map(bool, row)) == 1 and sum(map(bool, body.row(0))) > 1
        if alone and re.search(r"^[#*]|[^\W\d].*[: ]", label) and count(pc.equal(cells, label)) == 1:
            raise InputError(f"{body.place(index)} looks like a note ({label[:40]!r}); {FOOTER_ADVICE}")


def check_no_sums(table: pd.DataFrame, body: Grid) -> None:
    """Refuse a last row whose every number is the sum of those above it."""
    sums = 0
    for _, column in table.items():
        if column.dtype.kind in "if" and not np.isnan(last := column.iloc[-1]):
            above = column.iloc[:-1]
            with np.errstate(all="ignore"):
                if not np.isclose(above.sum(), last, rtol=1e-6, atol=0):
                    return
            # A few small counts add up to the next one by chance.
            sums += bool(np.count_nonzero(above.fillna(0)) > 2 and last > above.max())
    if sums > 1 or (sums and table.iloc[-1].isna().any()):
        raise InputError(f"{body.place(-1)} holds the sums of the rows above it; {FOOTER_ADVICE}")
