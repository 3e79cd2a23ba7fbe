"""Choosing the reader for a file by its first bytes, whatever its extension."""

from causym.core.errors import InputError
from causym.data.reading.delimited import delimited_grid
from causym.data.reading.excel import excel_grid
from causym.data.reading.files import PARQUET_MARK, XLS_MARK, ZIP_MARK
from causym.data.reading.grid import Grid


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
) -> Grid:
    if content.startswith((ZIP_MARK, XLS_MARK)):
        return excel_grid(content, source, sheet, decimal or ".", header_line)
    if sheet is not None:
        raise InputError(f"sheet is set to {sheet!r}, but this is not an Excel workbook")
    return delimited_grid(content, source, encoding, separator, header_line)
