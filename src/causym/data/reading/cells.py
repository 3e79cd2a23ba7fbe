"""Asking questions of a column of text cells."""

import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError


class CellError(InputError):
    """A cell cannot be read. `row` counts within its column, and the message follows the cell's text."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def matches(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """Whether each whole cell fits the pattern, in any letter case; null where the cell is missing."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)


def count(flags: pa.ChunkedArray) -> int:
    return int(pc.sum(flags).as_py() or 0)


def mostly(cells: pa.ChunkedArray, pattern: str) -> bool:
    """Whether at least half of the cells that are not missing fit the pattern."""
    return 2 * count(matches(cells, pattern)) >= max(1, len(cells) - cells.null_count)


def refuse_first(flags: pa.ChunkedArray, problem: str) -> None:
    if (row := pc.index(flags, True).as_py()) >= 0:
        raise CellError(row, problem)


def without(cells: pa.ChunkedArray, markers: tuple[str, ...]) -> pa.ChunkedArray:
    """The cells, with null in place of the markers."""
    flags = pc.is_in(cells, pa.array(markers, pa.string()))
    return pc.if_else(flags, None, cells) if count(flags) else cells
