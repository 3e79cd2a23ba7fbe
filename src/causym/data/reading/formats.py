"""Choosing the reader for a file by its first bytes, whatever its extension."""

import logging

from causym.core.errors import InputError
from causym.data.reading.delimited import delimited_grid
from causym.data.reading.excel import excel_grid
from causym.data.reading.files import PARQUET_MARK, XLS_MARK, ZIP_MARK
from causym.data.reading.grid import Grid, without_rule


def is_parquet(content: bytes) -> bool:
    return content.startswith(PARQUET_MARK + b"\x15")  # the next byte tells it from a column named PAR1


def read_grid(
    content: bytes,
    source: object,
    *,
    sheet: str | int | None,
    encoding: str,
    separator: str | None,
    header_line: int | None,
    decimal: str | None = None,
    footer_rows: int = 0,
) -> Grid:
    """The cells from the header down to the footer."""
    if content.startswith((ZIP_MARK, XLS_MARK)):
        grid = excel_grid(content, sheet, decimal or ".", header_line)
    elif sheet is not None:
        raise InputError(f"sheet is set to {sheet!r}, but this is not an Excel workbook")
    else:
        grid = delimited_grid(content, encoding, separator, header_line, footer_rows)
    if grid.title and header_line is None:
        logging.getLogger(__name__).warning("%s: what is above %s is taken as a title", source, grid.place(0))
    return without_rule(grid.rows(0, max(1, len(grid) - footer_rows)))
