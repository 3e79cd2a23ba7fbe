"""Asking questions of a column of text cells."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError

SAMPLE_CELLS = 2000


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


def joined(parts: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    """The parts as one chunk, since Arrow compiles a pattern again for each."""
    whole = pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
    return pa.chunked_array([whole.combine_chunks()])


def sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells that are not missing; of a long column, ten runs of them from its top to its end."""
    cells = cells.drop_null()
    if len(cells) <= SAMPLE_CELLS:
        return cells
    run = SAMPLE_CELLS // 10
    starts = (step * (len(cells) - run) // 9 for step in range(10))
    return joined(cells[start : start + run] for start in starts)


def mostly(cells: pa.ChunkedArray, pattern: str) -> bool:
    """Whether at least half of a sample of the cells fits the pattern."""
    cells = sample(cells)
    return 2 * count(matches(cells, pattern)) >= max(1, len(cells))


def refuse_first(flags: pa.ChunkedArray, problem: str) -> None:
    if (row := pc.index(flags, True).as_py()) >= 0:
        raise CellError(row, problem)


def without(cells: pa.ChunkedArray, markers: tuple[str, ...]) -> pa.ChunkedArray:
    """The cells, with null in place of the markers."""
    if (pc.min(pc.binary_length(cells)).as_py() or 0) > max(len(marker.encode()) for marker in markers):
        return cells
    flags = pc.is_in(cells, pa.array(markers, pa.string()))
    return pc.if_else(flags, None, cells) if count(flags) else cells
