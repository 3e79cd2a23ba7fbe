"""The cells of a text file or a sheet, before they have names or types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError

HEAD_ROWS = 200  # how many rows decide the separator and where the table starts


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Grid:
    """Columns of trimmed text, with the line of the file on which each row starts."""

    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    title: list[Row]
    line_word: str = "line"
    decimal: str | None = None  # the decimal mark, where the format settles it
    separator: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns]

    def rows(self, start: int, stop: int | None = None) -> "Grid":
        columns = [column[start:stop] for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[start:stop])

    def place(self, index: int) -> str:
        return f"{self.line_word} {self.lines[index]}"


def is_blank(cells: pa.ChunkedArray) -> bool:
    return not pc.max(pc.binary_length(cells)).as_py()


def columns_of(rows: Sequence[Row]) -> list[pa.ChunkedArray]:
    return [
        pa.chunked_array([cells], pa.string()) for cells in zip(*(row.cells for row in rows), strict=True)
    ]


def stored_bytes(cells: pa.ChunkedArray) -> list[pa.Buffer]:
    """The text of all cells, end to end: far faster to search than cell by cell."""
    return [chunk.buffers()[2] for chunk in cells.chunks]


def _may_have_spaces(cells: pa.ChunkedArray) -> bool:
    # As signed bytes, all that is not ASCII is negative.
    return any(np.frombuffer(text, np.int8).min(initial=127) <= ord(" ") for text in stored_bytes(cells))


def trimmed(grid: Grid) -> Grid:
    """The grid without spaces around its cells, and without empty rows."""
    columns = [pc.utf8_trim_whitespace(cells) if _may_have_spaces(cells) else cells for cells in grid.columns]
    filled = np.zeros(len(grid), bool)
    for column in columns:
        filled |= pc.binary_length(column).to_numpy() > 0
        if filled.all():
            return replace(grid, columns=columns)
    return replace(grid, columns=[column.filter(filled) for column in columns], lines=grid.lines[filled])


def without_rule(grid: Grid) -> Grid:
    """The grid without a row of dashes below its header: an underline, or units where there are none."""
    if len(grid) < 3 or len(grid.columns) < 2 or "".join(grid.row(1)).strip("-–—=[]()"):
        return grid
    columns = [pa.chunked_array(cells[:1].chunks + cells[2:].chunks) for cells in grid.columns]
    return replace(grid, columns=columns, lines=np.delete(grid.lines, 1))


def table_start(head: Sequence[Row], header_line: int | None) -> int:
    """How many rows stand above the table, as its title. `head` holds the first rows that are not empty."""
    if not head:
        raise InputError("it is empty")
    if header_line is not None:
        if header_line not in (row.line for row in head):
            raise InputError(f"header_line is {header_line}, but no header is there")
        return [row.line for row in head].index(header_line)
    width = max(row.filled for row in head)
    start = 0
    # Export details come as "key, value" lines, set off by an empty one.
    for index, row in enumerate(head[:-1]):
        if row.filled > 2 or row.filled == width:
            break
        if head[index + 1].line > row.line + 1 and head[index + 1].filled > 2:
            start = index + 1
    while not _spans(head[start], width) and start + 1 < len(head):
        start += 1
    return start


def _spans(row: Row, width: int) -> bool:
    beside_row_labels = width == 2 and len(row.cells) == 2 and not row.cells[0].strip()
    return beside_row_labels or 2 * row.filled > width
